"""What a name means when its module is left out."""

import re
from pathlib import Path

from triage.errors import TriageError
from triage.packages import CORE
from triage.releases import resolve
from triage.releases.history import MODEL_TYPE_PREFIX, History, history_of, is_name
from triage.releases.index import PackageIndex, index_of_module, indexed_packages, open_index
from triage.releases.resolve import module_of, releases_of

# A name that is defined in more files than this, such as `forward`, does not identify anything.
_MOST_HOMES = 12


def search(name: str, cache_dir: Path) -> list[History]:
    """What a person may mean by a name whose module is left out. Only names that some release has are returned."""
    if not is_name(name):
        raise TriageError(f"{name!r} is not a name. Write a.b.c, Class.method, function(keyword=) or model_type=llama.")
    if "." in name and index_of_module(name.partition("(")[0], cache_dir):
        return _known([name], cache_dir)
    return _known([name, *in_full(name, cache_dir), MODEL_TYPE_PREFIX + name], cache_dir)


def _known(spellings: list[str], cache_dir: Path) -> list[History]:
    histories = (history_of(spelling, cache_dir) for spelling in dict.fromkeys(spellings))
    return [history for history in histories if history and (history.present or history.inherited)]


def in_full(name: str, cache_dir: Path) -> list[str]:
    """A name that starts with a class or function, as each package that defines one would spell it.

    Frameworks reuse the names of the classes that they wrap, so they are searched only if the core has none.
    """
    head = re.split(r"\W", name, maxsplit=1)[0]
    core = (*CORE, "huggingface-hub")
    for packages in (core, [package for package in indexed_packages(cache_dir) if package not in core]):
        indexes = filter(None, (open_index(package, cache_dir) for package in packages))
        if found := list(filter(None, (public_name(index, head, index.everything) for index in indexes))):
            return [public + name.removeprefix(head) for public in found]
    return []


def public_name(index: PackageIndex, symbol: str, among: int) -> str | None:
    """The dotted name that reaches a top-level symbol in most of these releases; of equals, the shortest."""
    homes = [module_of(path).split(".") for path in index.homes(symbol)]
    if len(homes) > _MOST_HOMES:
        return None
    names = {".".join([*home[:length], symbol]) for home in homes for length in range(1, len(home) + 1)}
    best, most = None, 0
    for name in sorted(names, key=lambda name: (name.count("."), "._" in name, name)):
        found = [item for item in resolve.resolve(index, name, among) if item.kind not in ("module", "foreign")]
        if releases_of(found).bit_count() > most:
            best, most = name, releases_of(found).bit_count()
        if most == among.bit_count():
            break
    return best

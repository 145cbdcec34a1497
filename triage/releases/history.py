"""When a name came and went. A name is spelled in one of three ways:

accelerate.utils.memory.clear_device_cache              a module, or anything reached from one by dots
transformers.TrainingArguments(evaluation_strategy=)    a keyword of a function, method or class
model_type=qwen2                                        a model type of transformers
"""

import itertools
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from triage.errors import TriageError
from triage.releases import resolve
from triage.releases.index import PackageIndex, index_of_module, indexed_packages, open_index
from triage.releases.resolve import Definition, module_of, releases_of, union
from triage.releases.symbols import MODEL_TYPES

Kind = Literal["module", "name", "attribute", "keyword", "model-type"]

MODEL_TYPE_PREFIX = "model_type="
_NAME = re.compile(r"(?P<path>[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*)(?:\((?:(?P<keyword>[A-Za-z_]\w*)=?)?\))?", re.ASCII)
_MODEL_TYPE = re.compile(r"[\w.-]+", re.ASCII)
_LONGEST_NAME = 300
# A name that is defined in more files than this, such as `forward`, does not identify anything.
_MOST_HOMES = 12
# Keywords that no signature shows: a decorator takes them for as long as the function that translates them exists.
_TRANSLATED = {
    "use_auth_token": {"@validate_hf_hub_args": "huggingface_hub.utils._validators.smoothly_deprecate_use_auth_token"}
}


@dataclass(frozen=True)
class History:
    index: PackageIndex
    name: str
    kind: Kind
    present: int
    """The releases that have the name."""
    absent: int
    """The releases in which asking for it fails in the way that its kind does. A release can be in neither set."""
    definitions: tuple[Definition, ...] = ()
    """What the name leads to; for a keyword, the functions that might take it."""

    @property
    def removed(self) -> bool:
        """Whether it is absent from a release after the last that has it."""
        known = self.index.versions(self.present | self.absent)
        return bool(known and self.index.bit(known[-1]) & self.absent)

    @property
    def spans(self) -> list[tuple[str, str]]:
        """The first and last version of each unbroken run of releases that have it."""
        having = set(self.index.versions(self.present))
        runs = itertools.groupby(self.index.versions(self.index.everything), key=having.__contains__)
        return [(versions[0], versions[-1]) for versions in (list(run) for has, run in runs if has)]


def history_of(name: str, cache_dir: Path) -> History | None:
    """For a name spelled in full. None if its package is not indexed."""
    if name.startswith(MODEL_TYPE_PREFIX):
        index, model_type = open_index("transformers", cache_dir), name.removeprefix(MODEL_TYPE_PREFIX)
        return _model_type(index, model_type) if index and _MODEL_TYPE.fullmatch(model_type) else None
    parsed = _NAME.fullmatch(name) if len(name) <= _LONGEST_NAME else None
    index = index_of_module(name.partition("(")[0], cache_dir) if parsed else None
    if not parsed or not index:
        return None
    return _keyword(index, parsed["path"], parsed["keyword"]) if parsed["keyword"] else _path(index, parsed["path"])


def search(name: str, cache_dir: Path) -> list[History]:
    """What a person may mean by a name whose module is left out. Only names that some release has are returned."""
    if not _NAME.fullmatch(name) and not _MODEL_TYPE.fullmatch(name.removeprefix(MODEL_TYPE_PREFIX)):
        raise TriageError(f"{name!r} is not a name. Write a.b.c, Class.method, function(keyword=) or model_type=llama.")
    spellings = [name, *in_full(name, cache_dir), MODEL_TYPE_PREFIX + name]
    histories = (history_of(spelling, cache_dir) for spelling in dict.fromkeys(spellings))
    return [history for history in histories if history and history.present]


def in_full(name: str, cache_dir: Path) -> list[str]:
    """A name that starts with a class or function, as each indexed package that defines one would spell it."""
    head = re.split(r"\W", name, maxsplit=1)[0]
    indexes = (open_index(package, cache_dir) for package in indexed_packages(cache_dir))
    public = (public_name(index, head, index.everything) for index in indexes if index)
    return [found + name.removeprefix(head) for found in public if found]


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


def _path(index: PackageIndex, name: str) -> History:
    found = resolve.resolve(index, name)
    present = releases_of(found)
    parent = name.rpartition(".")[0]
    classes = [owner for owner in resolve.resolve(index, parent) if owner.kind == "class"] if parent else []
    if classes:
        return History(index, name, "attribute", present, releases_of(classes) & ~present, tuple(found))
    kind: Kind = "module" if any(item.kind == "module" and item.module == name for item in found) else "name"
    return History(index, name, kind, present, index.everything & ~present, tuple(found))


def _keyword(index: PackageIndex, name: str, keyword: str) -> History:
    name = name.removesuffix(".__init__")
    callables = resolve.resolve(index, name)
    functions = [item for item in callables if item.kind == "def"]
    functions += [init for item in callables if item.kind == "class" for init in _constructors(index, item, keyword)]
    present = releases_of(function for function in functions if keyword in function.words[1:])
    for decorator, translator in _TRANSLATED.get(keyword, {}).items():
        decorated = releases_of(function for function in functions if decorator in function.words)
        present |= releases_of(resolve.resolve(index, translator, decorated))
    takes_any = releases_of(function for function in functions if "**" in function.words)
    absent = releases_of(functions) & ~present & ~takes_any
    return History(index, f"{name}({keyword}=)", "keyword", present, absent, tuple(functions))


def _constructors(index: PackageIndex, owner: Definition, keyword: str) -> list[Definition]:
    """`__init__` in each release. The one that `dataclass` writes is described only as far as this keyword."""
    classes = resolve.lineage(index, owner)
    found: list[Definition] = []
    for ancestor in (item for item in classes if item.kind == "class"):
        undecided = ancestor.releases & ~releases_of(found)
        found += resolve.defined(index, ancestor.module, f"{ancestor.symbol}.__init__", undecided)
        undecided &= ~releases_of(found)
        if undecided and "@dataclass" in ancestor.words:
            fields = (resolve.next_in_line([item], index, keyword) for item in classes)
            taking = union(field.releases for group in fields for field in group if field.kind == "field")
            for words, releases in ((("def", keyword), taking), (("def",), ~taking)):
                found.append(Definition(ancestor.module, f"{ancestor.symbol}.__init__", words, undecided & releases))
    return [function for function in found if function.kind == "def" and function.releases]


def _model_type(index: PackageIndex, model_type: str) -> History:
    symbol = f"{MODEL_TYPES}[{model_type}]"
    homes = map(module_of, index.homes(symbol))
    present = releases_of(item for home in homes for item in resolve.defined(index, home, symbol, index.everything))
    return History(index, MODEL_TYPE_PREFIX + model_type, "model-type", present, index.everything & ~present)

"""When a name came and went. A name is spelled in one of three ways:

accelerate.utils.memory.clear_device_cache              a module, or anything reached from one by dots
transformers.TrainingArguments(evaluation_strategy=)    a keyword of a function, method or class
model_type=qwen2                                        a model type of transformers
"""

import itertools
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from triage.packages import named
from triage.releases import resolve
from triage.releases.index import PackageIndex, index_of_module, open_index
from triage.releases.resolve import Definition, module_of, releases_of, union
from triage.releases.symbols import MODEL_TYPES

Kind = Literal["module", "name", "attribute", "keyword", "model-type"]
State = Literal["present", "absent", "unknown"]

MODEL_TYPE_PREFIX = "model_type="
_NAME = re.compile(r"(?P<path>[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*)(?:\((?:(?P<keyword>[A-Za-z_]\w*)=?)?\))?", re.ASCII)
_MODEL_TYPE = re.compile(r"[\w.-]+", re.ASCII)
_LONGEST_NAME = 300
_MOST_PACKAGES = 4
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
    unseen: int = 0
    """The releases whose source does not show it, but where `__getattr__`, `*` or an unindexed base could supply it."""
    inherited: tuple[tuple["History", int], ...] = ()
    """Its history in another package, with the releases of this one that take it from there."""

    @property
    def lacking(self) -> int:
        """The releases that can be blamed once an error has shown that the name is missing."""
        return self.absent | self.unseen

    def deciding(self, versions: Mapping[str, Iterable[str]]) -> "History":
        """The history that settles it for these releases: this one, or that of a base class in another package."""
        among = self.index.bits_of(versions.get(self.index.package, ())) or self.index.everything
        for other, releases in self.inherited:
            if releases & among and not self.present & among:
                return other.deciding(versions)
        return self

    def state(self, version: str) -> State:
        bit = self.index.bit(version)
        return "present" if bit & self.present else "absent" if bit & self.absent else "unknown"

    @property
    def removed(self) -> bool:
        """Whether it is absent from a release after the last that has it."""
        known = self.index.versions(self.present | self.lacking)
        return bool(known and self.index.bit(known[-1]) & self.lacking)

    @property
    def spans(self) -> list[tuple[str, str]]:
        """The first and last version of each unbroken run of releases that have it."""
        having = set(self.index.versions(self.present))
        runs = itertools.groupby(self.index.versions(self.index.everything), key=having.__contains__)
        return [(versions[0], versions[-1]) for versions in (list(run) for has, run in runs if has)]


def history_of(name: str, cache_dir: Path, depth: int = 0) -> History | None:
    """For a name spelled in full. None if its package is not indexed."""
    if name.startswith(MODEL_TYPE_PREFIX):
        index, model_type = open_index("transformers", cache_dir), name.removeprefix(MODEL_TYPE_PREFIX)
        return _model_type(index, model_type) if index and _MODEL_TYPE.fullmatch(model_type) else None
    parsed = _NAME.fullmatch(name) if len(name) <= _LONGEST_NAME else None
    index = index_of_module(name.partition("(")[0], cache_dir) if parsed else None
    if not parsed or not index:
        return None
    path, keyword = parsed["path"], parsed["keyword"]
    history, outside = _keyword(index, path, keyword) if keyword else _path(index, path)
    row = named(index.package)
    if row and f"{path.replace('.', '/')}/".startswith(tuple(f"{folder.rstrip('/')}/" for folder in row.unindexed)):
        return replace(history, absent=0, unseen=index.everything & ~history.present)
    for origin, releases in outside:
        is_other = origin and depth < _MOST_PACKAGES and not index.holds(origin.partition(".")[0])
        history = _extended(history, history_of(origin, cache_dir, depth + 1) if is_other else None, releases)
    return history


def state_of(name: str, installed: Mapping[str, str], cache_dir: Path) -> tuple[State, History | None]:
    """Whether a name exists with these releases installed, and the history of the package that decides it."""
    history = history_of(name, cache_dir)
    if history is None or not history.index.bit(installed.get(history.index.package, "")):
        return "unknown", history
    history = history.deciding({package: (version,) for package, version in installed.items()})
    return history.state(installed.get(history.index.package, "")), history


def is_name(name: str) -> bool:
    return bool(_NAME.fullmatch(name) or _MODEL_TYPE.fullmatch(name.removeprefix(MODEL_TYPE_PREFIX)))


_Outside = list[tuple[str, int]]
"""Full names in other packages, each with the releases in which the search ends there. Empty if it has no name."""


def _extended(history: History, other: History | None, releases: int) -> History:
    """With what another package says of the releases that leave the question to it."""
    releases &= ~history.present
    if other and (other.present or other.inherited):
        inherited = (*history.inherited, (other, releases)) if releases else history.inherited
        return replace(
            history, absent=history.absent & ~releases, unseen=history.unseen & ~releases, inherited=inherited
        )
    # A mixin has neither the keyword nor a constructor that could take it.
    is_mixin = other and other.kind == "keyword" and not other.definitions and _is_class(other)
    if other and (other.absent or is_mixin) and not other.unseen:
        return history
    releases &= history.absent
    return replace(history, absent=history.absent & ~releases, unseen=history.unseen | releases)


def _is_class(history: History) -> bool:
    return any(item.kind == "class" for item in resolve.resolve(history.index, history.name.partition("(")[0]))


def _path(index: PackageIndex, name: str) -> tuple[History, _Outside]:
    found = resolve.resolve(index, name)
    present = releases_of(found)
    parent, _, last = name.rpartition(".")
    owners = resolve.resolve(index, parent) if parent else []
    classes = [owner for owner in owners if owner.kind == "class"]
    is_module = any(item.kind == "module" and item.module == name for item in found)
    kind: Kind = "attribute" if classes else "module" if is_module else "name"
    lacking = (releases_of(classes) if classes else index.everything) & ~present
    unseen = union(resolve.open_ended(index, owner) for owner in owners if owner.releases & lacking) & lacking
    bases = (base for owner in classes if owner.releases & lacking for base in resolve.lineage(index, owner))
    outside = [(base.origin and f"{base.origin}.{last}", base.releases) for base in bases if base.kind == "foreign"]
    outside += _through_imports(index, name, "")
    return History(index, name, kind, present, lacking & ~unseen, tuple(found), unseen), outside


def _through_imports(index: PackageIndex, name: str, suffix: str) -> _Outside:
    """Where the way to a name leaves the package, or passes an object whose members the source does not list."""
    parts = name.split(".")
    return [
        (item.origin and ".".join([item.origin, *parts[length:]]) + suffix, item.releases)
        for length in range(2, len(parts) + bool(suffix))
        for item in resolve.resolve(index, ".".join(parts[:length]))
        if item.kind in ("foreign", "value", "field")
    ]


def _keyword(index: PackageIndex, name: str, keyword: str) -> tuple[History, _Outside]:
    name = name.removesuffix(".__init__")
    callables = resolve.resolve(index, name)
    functions = [item for item in callables if item.kind == "def"]
    outside = _through_imports(index, name, f"({keyword}=)")
    for owner in (item for item in callables if item.kind == "class"):
        constructors, bases = _constructors(index, owner, keyword)
        functions += constructors
        outside += bases
    parent, _, method = name.rpartition(".")
    undefined = index.everything & ~releases_of(callables)
    for owner in resolve.resolve(index, parent, undefined) if parent and undefined else ():
        bases_outside = (base for base in resolve.lineage(index, owner) if base.origin and owner.kind == "class")
        outside += ((f"{base.origin}.{method}({keyword}=)", base.releases) for base in bases_outside)
    present = releases_of(function for function in functions if keyword in function.words[1:])
    for decorator, translator in _TRANSLATED.get(keyword, {}).items():
        decorated = releases_of(function for function in functions if decorator in function.words)
        present |= releases_of(resolve.resolve(index, translator, decorated))
    takes_any = releases_of(function for function in functions if "**" in function.words)
    absent = releases_of(functions) & ~present & ~takes_any
    return History(index, f"{name}({keyword}=)", "keyword", present, absent, tuple(functions)), outside


def _constructors(index: PackageIndex, owner: Definition, keyword: str) -> tuple[list[Definition], _Outside]:
    """`__init__` in each release. The one that `dataclass` writes is described only as far as this keyword."""
    classes = resolve.lineage(index, owner)
    found: list[Definition] = []
    written = 0
    for ancestor in (item for item in classes if item.kind == "class"):
        undecided = ancestor.releases & ~releases_of(found)
        own = list(resolve.defined(index, ancestor.module, f"{ancestor.symbol}.__init__", undecided))
        found += own
        written |= releases_of(own)
        undecided &= ~written
        if undecided and "@dataclass" in ancestor.words:
            fields = (resolve.next_in_line([item], index, keyword) for item in classes)
            taking = union(field.releases for group in fields for field in group if field.kind == "field")
            for words, releases in ((("def", keyword), taking), (("def",), ~taking)):
                found.append(Definition(ancestor.module, f"{ancestor.symbol}.__init__", words, undecided & releases))
    bases = (base for base in classes if base.kind == "foreign" and base.releases & ~written)
    outside = [(base.origin and f"{base.origin}({keyword}=)", base.releases & ~written) for base in bases]
    return [function for function in found if function.kind == "def" and function.releases], outside


def _model_type(index: PackageIndex, model_type: str) -> History:
    symbol = f"{MODEL_TYPES}[{model_type}]"
    homes = map(module_of, index.homes(symbol))
    present = releases_of(item for home in homes for item in resolve.defined(index, home, symbol, index.everything))
    return History(index, MODEL_TYPE_PREFIX + model_type, "model-type", present, index.everything & ~present)

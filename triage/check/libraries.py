"""The releases that code is checked against: which names they have, and which keywords their callables take."""

import functools
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

from packaging.requirements import InvalidRequirement, Requirement
from packaging.version import InvalidVersion, Version

from triage.check.installed import InstalledIndex
from triage.errors import TriageError
from triage.packages import normalise, providing
from triage.releases import resolve
from triage.releases.index import PackageIndex, index_of_module, indexed_packages, open_index
from triage.releases.resolve import Definition

# transformers 5 serves these old names from its lazy module, where no source shows them.
_SERVED = re.compile(
    r"transformers\.(?:.*\.)?(?:\w+(?:Tokenizer|ImageProcessor)Fast|__\w+__|(?:image_processing_\w+_fast)(?:\..*)?)"
    r"|transformers\.tokenization_utils(?:_fast)?(?:\..*)?|transformers\.(?:LayoutLM|LED|Longformer|Lxmert|Mvp)Tokenizer"
)
_DEEPEST = 8


@dataclass(frozen=True)
class Item:
    index: PackageIndex
    definition: Definition

    @property
    def has_source(self) -> bool:
        path = self.definition.module.replace(".", "/")
        return bool(self.index.file(f"{path}.py") or self.index.file(f"{path}/__init__.py"))

    def members(self) -> dict[str, str]:
        """What a module or class itself defines, each with its kind, in the index's order."""
        item, path = self.definition, self.definition.module.replace(".", "/")
        prefix = f"{item.symbol}." if item.symbol else ""
        found: dict[str, str] = {}
        for file in filter(None, map(self.index.file, (f"{path}.py", f"{path}/__init__.py"))):
            for symbol in file.facts:
                if symbol.startswith(prefix) and (name := symbol.removeprefix(prefix)).isidentifier():
                    kinds = [words[0] for words, releases in file.about(symbol) if releases & item.releases]
                    found |= {name: "field" if "field" in kinds else kinds[0]} if kinds else {}
        return found


@dataclass(frozen=True)
class Found:
    items: tuple[Item, ...] = ()
    """Empty if it is missing, or if the source does not say."""
    missing: str = ""
    """The name up to its first part that is not there."""
    open: bool = False
    """`__getattr__` or the like could supply that part."""


class Libraries:
    def __init__(self, versions: Mapping[str, str], cache_dir: Path, paths: Sequence[Path] = ()) -> None:
        """`paths` is an interpreter's import path, where packages that the index lacks are read."""
        self.versions, self.cache_dir, self.paths = versions, cache_dir, paths
        self.bases = self
        """Where a base class is looked up. With only trl as the target, that is the transformers of its day."""
        self.from_source: set[str] = set()
        self.find = functools.cache(self._find)
        self.lineage = functools.cache(self._lineage)
        self.folder_of = functools.cache(self._folder_of)

    def release(self, name: str) -> str:
        """Such as `transformers 5.0.0`."""
        package = self.package(name)
        return f"{package} {self.versions.get(package, '')}".strip()

    @staticmethod
    @functools.lru_cache(4096)
    def package(name: str) -> str:
        listed = providing(name.partition("(")[0])
        return listed.name if listed else normalise(name.partition(".")[0])

    def at_least(self, release: str) -> bool:
        """For `transformers 5.0`, whether that package is checked, at that version or a later one."""
        package, version = release.split()
        try:
            return Version(self.versions.get(package, "")).release >= Version(version).release
        except InvalidVersion:
            return False

    def is_indexed(self, root: str) -> bool:
        version = self.versions.get(self.package(root))
        index = index_of_module(root, self.cache_dir) if version else None
        return bool(version and index and index.bit(version))

    def _folder_of(self, root: str) -> Path | None:
        holds = (path for path in self.paths if (path / root).is_dir() or any(path.glob(f"{root}.*")))
        return next(holds, None) if root.isidentifier() else None

    def _root(self, root: str) -> Found:
        if root in sys.stdlib_module_names or not root.isidentifier():
            return Found()
        version = self.versions.get(self.package(root))
        index = index_of_module(root, self.cache_dir) if version else None
        if not (version and index and (among := index.bit(version))):
            folder = self.folder_of(root)
            if folder is None or not (folder / root / "__init__.py").is_file():
                return Found()
            self.from_source.add(root)
            index, among = cast(PackageIndex, InstalledIndex(folder, root)), 1
        return Found(tuple(Item(index, item) for item in resolve.module(index, root, among)))

    def _find(self, name: str, depth: int = 0) -> Found:
        parent, _, last = name.rpartition(".")
        if not parent:
            return self._root(name)
        owner = self.find(parent)
        if not owner.items or depth > _DEEPEST:
            return owner if depth <= _DEEPEST else Found()
        found, is_open = [], False
        for item in owner.items:
            if item.definition.kind == "class":
                classes, is_whole = self.lineage(item)
                found += self._member(classes, last)
                is_open |= not is_whole or bool(self._member(classes, "__getattr__"))
            elif item.definition.kind == "module":
                found += [Item(item.index, inner) for inner in resolve.attribute(item.index, item.definition, last)]
                is_open |= not found and bool(resolve.open_ended(item.index, item.definition))
            else:
                return Found()
        if not found:
            is_served = _SERVED.fullmatch(name) and self.at_least("transformers 5.0")
            return Found() if is_served or last.startswith("__") else Found(missing=name, open=is_open)
        own = tuple(item for item in found if item.definition.kind != "foreign")
        origin = next((item.definition.origin for item in found if item.definition.origin), "")
        if own or not origin or origin == name:
            return Found(own)
        return Found(self.find(origin, depth + 1).items)

    @staticmethod
    def _member(classes: Sequence[Item], name: str) -> list[Item]:
        for item in classes:
            owner = item.definition
            if found := list(resolve.defined(item.index, owner.module, f"{owner.symbol}.{name}", owner.releases)):
                return [Item(item.index, inner) for inner in found]
        return []

    def _lineage(self, item: Item, depth: int = 0) -> tuple[tuple[Item, ...], bool]:
        """A class and its ancestors in every package, and whether those are all of them."""
        found, is_whole = [], True
        for base in resolve.lineage(item.index, item.definition):
            if base.kind == "class":
                found.append(replace(item, definition=base))
            elif base.origin not in ("enum.Enum", "abc.ABC", "typing.Generic") and base.symbol != "str":
                others = (
                    (self.find(base.origin).items or self.bases.find(base.origin).items)
                    if base.origin and depth < _DEEPEST
                    else ()
                )
                is_class = len(others) == 1 and others[0].definition.kind == "class"
                classes, is_known = self.lineage(others[0], depth + 1) if is_class else ((), False)
                found += classes
                is_whole &= is_known
        return tuple(found), is_whole


def targeted(versions: Mapping[str, str], cache_dir: Path) -> Libraries:
    libraries = Libraries(versions, cache_dir)
    trl, transformers = (open_index(name, cache_dir) for name in ("trl", "transformers"))
    if trl and transformers and "trl" in versions and "transformers" not in versions:
        day = trl.listed(trl.bit(versions["trl"]))[0].date
        earlier = [
            item for item in transformers.listed(transformers.everything) if day and item.date and item.date <= day
        ]
        libraries.bases = Libraries({"transformers": earlier[-1].version} if earlier else {}, cache_dir)
    return libraries


def versions_for(targets: Sequence[str], cache_dir: Path) -> dict[str, str]:
    """The newest indexed release that each requirement allows."""
    found = {}
    for target in targets:
        try:
            requirement = Requirement(target)
        except InvalidRequirement:
            raise TriageError(f"--target {target!r} is not a requirement such as 'transformers==5.0'") from None
        index = open_index(normalise(requirement.name), cache_dir)
        if index is None:
            raise TriageError(f"{requirement.name} is not indexed. These are: {', '.join(indexed_packages(cache_dir))}")
        allowed = list(requirement.specifier.filter(index.versions(index.everything)))
        if not allowed:
            span = f"{index.oldest.version} to {index.newest.version}"
            raise TriageError(f"no indexed release fits {target!r}. The index has {index.package} {span}")
        found[index.package] = allowed[-1]
    return found

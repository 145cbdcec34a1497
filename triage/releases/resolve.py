"""Work out, as Python would, in which releases a dotted name exists: through imports, stars and base classes."""

import functools
import operator
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from triage.releases.index import PackageIndex, SourceFile

_MAX_DEPTH = 12
# A package of hundreds of models stars them all. Beyond this many, follow only stars that lead to the name's homes.
_FEW_STARS = 3
_PLAIN_BASES = {"object", "ABC", "abc.ABC", "Generic", "typing.Generic", "Protocol"}


@dataclass(frozen=True)
class Definition:
    """What a name leads to in some releases. `words` is a description from `symbols`, `module`, or `foreign`."""

    module: str
    symbol: str
    words: tuple[str, ...]
    releases: int

    @property
    def kind(self) -> str:
        return self.words[0]

    @property
    def name(self) -> str:
        return f"{self.module}.{self.symbol}" if self.symbol else self.module


def union(sets: Iterable[int]) -> int:
    return functools.reduce(operator.or_, sets, 0)


def releases_of(definitions: Iterable[Definition]) -> int:
    return union(definition.releases for definition in definitions)


def module_of(path: str) -> str:
    return path.rpartition(".")[0].removesuffix("/__init__").replace("/", ".")


def resolve(index: PackageIndex, name: str, among: int | None = None, depth: int = 0) -> list[Definition]:
    """Follow a dotted name from the import root."""
    root, *rest = name.split(".")
    found = module(index, root, index.everything if among is None else among)
    for part in rest:
        found = _merged(inner for outer in found for inner in attribute(index, outer, part, depth))
    return found


def module(index: PackageIndex, name: str, among: int) -> list[Definition]:
    releases = union(file.releases for file in _files(index, name))
    if not releases:
        # A folder without `__init__.py` imports too.
        files = map(index.file, index.paths_under(name.replace(".", "/")))
        releases = union(file.releases for file in files if file)
    return [Definition(name, "", ("module",), releases & among)] if releases & among else []


def attribute(index: PackageIndex, owner: Definition, name: str, depth: int = 0) -> list[Definition]:
    if depth > _MAX_DEPTH:
        return []
    if owner.kind == "module":
        # A submodule comes first, since `from . import x` names one and may be shadowed by a function `x`.
        submodule = module(index, f"{owner.module}.{name}", owner.releases)
        return submodule + _global(index, owner.module, name, owner.releases, depth, releases_of(submodule))
    if owner.kind == "class":
        return next_in_line(lineage(index, owner, depth), index, name)
    return []


def lineage(index: PackageIndex, owner: Definition, depth: int = 0) -> list[Definition]:
    """A class and its ancestors, nearest first. An ancestor from another package is `foreign`."""
    found = [owner]
    bases = [word for word in owner.words[1:] if not word.startswith("@") and word not in _PLAIN_BASES]
    for base in bases if owner.kind == "class" and depth <= _MAX_DEPTH else ():
        first, *rest = base.split(".")
        parents = _global(index, owner.module, first, owner.releases, depth + 1)
        for part in rest:
            parents = [inner for outer in parents for inner in attribute(index, outer, part, depth + 1)]
        parents = [parent for parent in _merged(parents) if parent.kind == "class" and parent.name != owner.name]
        found += [ancestor for parent in parents for ancestor in lineage(index, parent, depth + 1)]
        if unknown := owner.releases & ~releases_of(parents):
            found.append(Definition(owner.module, base, ("foreign",), unknown))
    return found


def next_in_line(classes: list[Definition], index: PackageIndex, name: str) -> list[Definition]:
    """A member, from the first of the classes that has it in each release."""
    found: list[Definition] = []
    for owner in classes:
        if owner.kind == "class":
            found += list(defined(index, owner.module, f"{owner.symbol}.{name}", owner.releases & ~releases_of(found)))
    return found


def defined(index: PackageIndex, name: str, symbol: str, among: int) -> Iterator[Definition]:
    """What a module itself says of a symbol, imports included."""
    for file in _files(index, name):
        for words, releases in file.about(symbol):
            if releases & among and words[0] not in ("exported", "lazy", "renamed"):
                if words[0] == "import":
                    words = ["import", _absolute(file, words[1]), *words[2:]]
                yield Definition(name, symbol, tuple(words), releases & among)


def stated(index: PackageIndex, name: str, symbol: str, kind: str) -> list[tuple[list[str], int]]:
    return [fact for file in _files(index, name) for fact in file.about(symbol) if fact[0][0] == kind]


def _global(
    index: PackageIndex, name: str, symbol: str, among: int, depth: int, submodule: int = 0
) -> list[Definition]:
    found: list[Definition] = []
    for definition in defined(index, name, symbol, among) if depth <= _MAX_DEPTH else ():
        if definition.kind != "import":
            found.append(definition)
        elif definition.words[1:] != (name, symbol):
            found += _imported(index, definition, depth)
    found += _starred(index, name, symbol, among & ~releases_of(found) & ~submodule, depth)
    found += _scanned(index, name, symbol, among & ~releases_of(found) & ~submodule, depth)
    lazy = union(releases for _, releases in stated(index, name, symbol, "lazy"))
    if unexplained := lazy & among & ~releases_of(found) & ~submodule:
        found.append(Definition(name, symbol, ("foreign",), unexplained))
    return _merged(found)


def _imported(index: PackageIndex, statement: Definition, depth: int) -> list[Definition]:
    """An import that leads out of the package, or into compiled code, still binds its name."""
    source, *symbol = statement.words[1:]
    found = module(index, source, statement.releases)
    if symbol:
        found = [inner for outer in found for inner in attribute(index, outer, symbol[0], depth + 1)]
    unexplained = statement.releases & ~releases_of(found)
    return [*found, replace(statement, words=("foreign",), releases=unexplained)] if unexplained else found


def _starred(index: PackageIndex, name: str, symbol: str, among: int, depth: int) -> Iterator[Definition]:
    stars = list(defined(index, name, "*", among)) if depth <= _MAX_DEPTH else []
    if len(stars) > _FEW_STARS:
        homes = [f"{module_of(path)}." for path in index.homes(symbol)]
        stars = [star for star in stars if any(home.startswith(f"{star.words[1]}.") for home in homes)]
    for star in stars:
        source = star.words[1]
        has_list = releases_of(defined(index, source, "__all__", star.releases))
        exported = union(releases for _, releases in stated(index, source, symbol, "exported"))
        is_open = 0 if symbol.startswith("_") else ~has_list
        if visible := star.releases & (exported | is_open):
            yield from _global(index, source, symbol, visible, depth + 1)


def _scanned(index: PackageIndex, name: str, symbol: str, among: int, depth: int) -> Iterator[Definition]:
    """transformers finds its models' names by scanning their files, and its stars sometimes leave a model out."""
    scanning = releases_of(defined(index, name, "define_import_structure", among)) if depth <= _MAX_DEPTH else 0
    for home in map(module_of, index.homes(symbol) if scanning else ()):
        if home.startswith(f"{name}.") and ".models." in home:
            exported = union(releases for _, releases in stated(index, home, symbol, "exported"))
            yield from _global(index, home, symbol, scanning & exported, depth + 1)


def _files(index: PackageIndex, name: str) -> list[SourceFile]:
    """A module's source over the years. A stub stands in only where there is no source, as for compiled modules."""
    path = name.replace(".", "/")
    for suffix in (".py", ".pyi"):
        if files := list(filter(None, [index.file(f"{path}/__init__{suffix}"), index.file(path + suffix)])):
            return files
    return []


def _absolute(file: SourceFile, target: str) -> str:
    name = target.lstrip(".")
    level = len(target) - len(name)
    return ".".join(filter(None, [*file.path.split("/")[:-level], name])) if level else name


def _merged(definitions: Iterable[Definition]) -> list[Definition]:
    merged: dict[Definition, int] = {}
    for definition in definitions:
        key = replace(definition, releases=0)
        merged[key] = merged.get(key, 0) | definition.releases
    return [replace(key, releases=releases) for key, releases in merged.items()]

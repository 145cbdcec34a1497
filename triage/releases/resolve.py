"""Work out, as Python would, in which releases a dotted name exists: through imports, stars and base classes."""

import functools
import operator
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from triage.releases.index import PackageIndex, SourceFile

_MAX_DEPTH = 12
# A package of hundreds of models stars them all. Beyond this many, follow only stars that lead to the name's homes.
_FEW_STARS = 3
_MANY_STARS = 12
_PLAIN_BASES = {"object", "ABC", "abc.ABC", "Generic", "typing.Generic", "Protocol"}
_BINDINGS = ("class", "def", "field", "value", "import")


@dataclass(frozen=True)
class Definition:
    """What a name leads to in some releases. `words` is a description from `symbols`, `module`, or `foreign`.

    `foreign` is something that this package's source does not define. Its full name follows, if an import gives it.
    """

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

    @property
    def origin(self) -> str:
        """The full name of something foreign, or empty."""
        return self.words[1] if self.kind == "foreign" and len(self.words) > 1 else ""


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
        targets = _global(index, owner.module, first, owner.releases, depth + 1)
        for part in rest:
            outside = [_within(outer, part) for outer in targets if outer.origin]
            targets = outside + [inner for outer in targets for inner in attribute(index, outer, part, depth + 1)]
        parents = [parent for parent in _merged(targets) if parent.kind == "class" and parent.name != owner.name]
        found += [ancestor for parent in parents for ancestor in lineage(index, parent, depth + 1)]
        imported = [target for target in targets if target.origin]
        found += imported
        if unknown := owner.releases & ~releases_of([*parents, *imported]):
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
            if releases & among and words[0] in _BINDINGS:
                if words[0] == "import":
                    words = ["import", _absolute(file, words[1]), *words[2:]]
                yield Definition(name, symbol, tuple(words), releases & among)


def open_ended(index: PackageIndex, owner: Definition, depth: int = 0) -> int:
    """The releases in which a module or class may have names that its source does not spell out."""
    if owner.kind == "class":
        return releases_of(next_in_line(lineage(index, owner), index, "__getattr__"))
    if owner.kind != "module":
        return owner.releases
    name, among = owner.module, owner.releases
    # A `__getattr__` that is assigned, not defined, serves a lazy package's table, which the index has read.
    found = releases_of(item for item in defined(index, name, "__getattr__", among) if item.kind == "def")
    stars = [star for star in _stars(index, name) if star.releases & among]
    for star in stars if len(stars) <= _MANY_STARS and depth <= _MAX_DEPTH else ():
        sources = module(index, star.words[1], star.releases & among)
        found |= star.releases & among & ~releases_of(sources)
        found |= union(open_ended(index, source, depth + 1) for source in sources)
    return found


def stated(index: PackageIndex, name: str, symbol: str, kind: str) -> list[tuple[list[str], int]]:
    return [fact for file in _files(index, name) for fact in file.about(symbol) if fact[0][0] == kind]


def _global(
    index: PackageIndex, name: str, symbol: str, among: int, depth: int, submodule: int = 0
) -> list[Definition]:
    if not among or depth > _MAX_DEPTH:
        return []
    found: list[Definition] = []
    for definition in defined(index, name, symbol, among):
        if definition.kind != "import":
            found.append(definition)
        elif definition.words[1:] != (name, symbol):
            found += _imported(index, definition, depth)
    found += _starred(index, name, symbol, among & ~releases_of(found) & ~submodule, depth)
    found += _lazily_loaded(index, name, symbol, among & ~releases_of(found) & ~submodule, depth)
    return _merged(found)


def _imported(index: PackageIndex, statement: Definition, depth: int) -> list[Definition]:
    """An import that leads out of the package, or into compiled code, still binds its name."""
    source, *symbol = statement.words[1:]
    found = module(index, source, statement.releases)
    if symbol:
        found = [inner for outer in found for inner in attribute(index, outer, symbol[0], depth + 1)]
    unexplained = statement.releases & ~releases_of(found)
    words = ("foreign", ".".join([source, *symbol]))
    return [*found, replace(statement, words=words, releases=unexplained)] if unexplained else found


def _within(foreign: Definition, name: str) -> Definition:
    return replace(foreign, words=("foreign", f"{foreign.origin}.{name}"))


@functools.lru_cache(64)
def _stars(index: PackageIndex, name: str) -> tuple[Definition, ...]:
    return tuple(defined(index, name, "*", index.everything))


def _starred(index: PackageIndex, name: str, symbol: str, among: int, depth: int) -> Iterator[Definition]:
    stars = [star for star in _stars(index, name) if star.releases & among]
    if len(stars) > _FEW_STARS:
        homes = [module_of(path).split(".") for path in index.homes(symbol)]
        on_the_way = {".".join(home[: length + 1]) for home in homes for length in range(len(home))}
        stars = [star for star in stars if star.words[1] in on_the_way]
    for star in stars:
        source = star.words[1]
        has_list = releases_of(defined(index, source, "__all__", star.releases))
        exported = union(releases for _, releases in stated(index, source, symbol, "exported"))
        is_open = 0 if symbol.startswith("_") else ~has_list
        if visible := among & star.releases & (exported | is_open):
            yield from _global(index, source, symbol, visible, depth + 1)


def _lazily_loaded(index: PackageIndex, name: str, symbol: str, among: int, depth: int) -> list[Definition]:
    """Names that a package lists as strings, or that transformers finds by scanning its models' files."""
    listed = among & union(releases for _, releases in stated(index, name, symbol, "lazy"))
    scanning = releases_of(defined(index, name, "define_import_structure", among))
    found: list[Definition] = []
    for home in map(module_of, index.homes(symbol) if listed | scanning else ()):
        if home.startswith(f"{name}."):
            exported = union(releases for _, releases in stated(index, home, symbol, "exported"))
            scanned = scanning & exported if ".models." in home else 0
            found += _global(index, home, symbol, (listed | scanned) & ~releases_of(found), depth + 1)
    unexplained = listed & ~releases_of(found)
    return [*found, Definition(name, symbol, ("foreign",), unexplained)] if unexplained else found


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

"""Read a package's release index, one source file at a time."""

import functools
import itertools
import os
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version

from triage.errors import TriageError
from triage.files import SHIPPED_INDEX
from triage.packages import INDEXED, providing
from triage.releases import increments, store
from triage.releases.increments import Increment
from triage.releases.store import SUFFIX, IndexedRelease
from triage.releases.variants import SourceFile as SourceFile
from triage.releases.variants import bits as bits

SHIPPED = SHIPPED_INDEX / "releases"
_FILES_KEPT = 128
_PAGES_KEPT = 24


class PackageIndex:
    """Sets of releases are integers, with a bit for each position in `releases`."""

    def __init__(self, path: Path, chain: Sequence[Increment] = ()) -> None:
        self.path = path
        self.package = path.stem
        self.chain = tuple(chain)
        self.files = (path, *(increment.path for increment in chain))
        self._database = store.connect(path)
        self._databases = [self._database, *(increment.database for increment in chain)]
        counts = [len(store.release_records(self._database)), *(len(increment.releases) for increment in chain)]
        *self._firsts, total = itertools.accumulate(counts)
        self.everything = (1 << total) - 1
        self.file = functools.lru_cache(_FILES_KEPT)(self._file)
        self._page = functools.lru_cache(_PAGES_KEPT)(self._read_page)
        self.homes = functools.lru_cache(_FILES_KEPT)(self._homes)
        self.running_on = functools.lru_cache(_FILES_KEPT)(self._running_on)

    @functools.cached_property
    def releases(self) -> list[IndexedRelease]:
        """Parsed on first use: a search for a name opens every index, and finds it in few."""
        found = [*store.read_releases(self._database), *(item for link in self.chain for item in link.releases)]
        return [replace(item, yanked=item.version in self.chain[-1].yanked) for item in found] if self.chain else found

    @functools.cached_property
    def parsed_versions(self) -> list[Version]:
        return [Version(release.version) for release in self.releases]

    @functools.cached_property
    def identity(self) -> str:
        """What the next increment is named after."""
        return functools.reduce(lambda parent, database: store.identity(database, parent), self._databases, "")

    @functools.cached_property
    def _positions(self) -> dict[Version, int]:
        return {version: position for position, version in enumerate(self.parsed_versions)}

    @functools.cached_property
    def _order(self) -> list[int]:
        return [self._positions[version] for version in sorted(self._positions)]

    def listed(self, releases: int) -> list[IndexedRelease]:
        """Oldest version first."""
        return [self.releases[position] for position in self._order if releases >> position & 1]

    def versions(self, releases: int) -> tuple[str, ...]:
        return tuple(release.version for release in self.listed(releases))

    def bit(self, version: str) -> int:
        """The set of that one release. Empty for a version that is not indexed."""
        try:
            return 1 << self._positions[Version(Version(version).public)]
        except (InvalidVersion, KeyError):
            return 0

    def bits_of(self, versions: Iterable[str]) -> int:
        return sum(set(map(self.bit, versions)))

    @property
    def oldest(self) -> IndexedRelease:
        return self.releases[self._order[0]]

    @property
    def newest(self) -> IndexedRelease:
        return self.releases[self._order[-1]]

    def holds(self, folder: str) -> bool:
        """Whether any release has a source file under this folder."""
        return bool(self._paths("path > ? AND path < ? LIMIT 1", f"{folder}/", f"{folder}0"))

    def paths(self) -> list[str]:
        return self._paths("1")

    def paths_under(self, folder: str) -> list[str]:
        return self._paths("path > ? AND path < ?", f"{folder}/", f"{folder}0")

    def unmangled(self, path: str) -> SourceFile | None:
        """The one file whose path differs from this one only in underscores."""
        paths = self._paths("replace(path, '_', '') = ?", path.replace("_", ""))
        return self.file(paths[0]) if len(paths) == 1 else None

    def _paths(self, condition: str, *values: str) -> list[str]:
        query = f"SELECT path FROM files WHERE {condition}"
        return list({path: 0 for database in self._databases for (path,) in store.rows(database, query, *values)})

    def _file(self, path: str) -> SourceFile | None:
        rows = store.rows(self._database, "SELECT page, slot FROM files WHERE path = ?", path)
        file = SourceFile(path, (lambda column: self._page(rows[0][0], column)[rows[0][1]]) if rows else None)
        for increment, first in zip(self.chain, self._firsts, strict=True):
            file.extend(increment, first)
        return file if file.releases else None

    def _read_page(self, page: int, column: str) -> list[bytes]:
        (data,) = store.only_row(self._database, f"SELECT {column} FROM pages WHERE page = ?", page)
        return store.split(data)

    def _homes(self, name: str) -> tuple[str, ...]:
        """The files that have ever defined a top-level name."""
        return tuple(dict.fromkeys(path for database in self._databases for path in _homes_in(database, name)))

    def _running_on(self, python: str) -> int:
        """The releases that install on some patch release of this Python, such as `3.8`."""
        patch = ".".join([*python.split(".")[:2], "99"])
        allowed = {spec for spec in {release.python for release in self.releases} if _allows(spec, patch)}
        return sum(1 << position for position, release in enumerate(self.releases) if release.python in allowed)


def _homes_in(database: sqlite3.Connection, name: str) -> list[str]:
    rows = store.rows(database, "SELECT data FROM homes WHERE first <= ? ORDER BY first DESC LIMIT 1", name)
    page = _homes_page(rows[0][0]) if rows else b""
    # Most look-ups are for a name that another package defines, and those need no parsing.
    return list(store.parse(page).get(name, ())) if f'"{name}":'.encode() in page else []


@functools.lru_cache(32)
def _homes_page(data: bytes) -> bytes:
    return store.split(data)[0]


def own_folder(cache_dir: Path) -> Path:
    """Where a team's own packages, and its increments to the shipped ones, are kept."""
    return cache_dir / "releases"


def indexed_packages(cache_dir: Path, damaged: bool = False) -> list[str]:
    """A team's index that does not open is left out, unless `damaged` is set."""
    found = {path.stem for path in SHIPPED.glob(f"*{SUFFIX}")}
    for name in {path.stem for path in own_folder(cache_dir).glob(f"*{SUFFIX}")} - found:
        with suppress(TriageError):
            if damaged or open_index(name, cache_dir):
                found.add(name)
    return [*(package for package in INDEXED if package in found), *sorted(found.difference(INDEXED))]


def open_index(package: str, cache_dir: Path) -> PackageIndex | None:
    if not package.replace("-", "").isalnum() or len(package) > 100:
        return None
    return fullest(package, (own_folder(cache_dir), SHIPPED))


def index_of_module(module: str, cache_dir: Path) -> PackageIndex | None:
    """The index of the package that provides a dotted module. A team's damaged index provides nothing."""
    root = module.partition(".")[0]
    listed = providing(module)
    names = [listed.name if listed else root.replace("_", "-").lower()]
    if names[0] not in INDEXED:
        names += sorted(path.stem for path in own_folder(cache_dir).glob(f"*{SUFFIX}") if path.stem not in INDEXED)
    for name in names:
        with suppress(TriageError):
            index = open_index(name, cache_dir)
            if index and (index.holds(root) or index.file(f"{root}.py")):
                return index
    return None


def fullest(package: str, folders: Sequence[Path]) -> PackageIndex | None:
    """The base file and chain of increments with the most releases, since an upgrade can overtake a team's refresh.

    A damaged file, or one of a newer format, is passed over if there is anything else to use.
    """
    files: list[tuple[Path, int]] = []
    for folder in folders:
        with suppress(OSError), os.scandir(folder) as entries:
            named = (entry for entry in entries if entry.name.startswith(f"{package}."))
            files += sorted((Path(entry.path), entry.stat().st_mtime_ns) for entry in named)
    if not files:
        return None
    key = package, tuple(folders)
    held = _opened.get(key)
    if held is None or held[0] != files:
        held = _opened[key] = files, _open(package, [path for path, _ in files])
    return held[1]


# One for each package that has an index, however many there are. A changed index takes the old one's place.
_opened: dict[tuple[str, tuple[Path, ...]], tuple[list[tuple[Path, int]], PackageIndex | None]] = {}


def _open(package: str, files: list[Path]) -> PackageIndex | None:
    indexes, damage = [], None
    for path in (path for path in files if path.name == f"{package}{SUFFIX}"):
        try:
            base = PackageIndex(path)
            chain = _longest_chain(package, base.identity, files)
            indexes.append(PackageIndex(path, chain) if chain else base)
        except TriageError as error:
            damage = error
    if damage and not indexes:
        raise damage
    return max(indexes, key=lambda index: index.everything, default=None)


def _longest_chain(package: str, parent: str, files: list[Path]) -> list[Increment]:
    chains = []
    for path in (path for path in files if path.name == increments.name_of(package, parent)):
        with suppress(TriageError):
            first = Increment(path)
            chains.append([first, *_longest_chain(package, store.identity(first.database, parent), files)])
    return max(chains, key=lambda chain: sum(len(increment.releases) for increment in chain), default=[])


def _allows(specifier: str, version: str) -> bool:
    try:
        return SpecifierSet(specifier).contains(version)
    except (InvalidSpecifier, InvalidVersion):
        return True

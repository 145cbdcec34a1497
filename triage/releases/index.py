"""Read a package's release index, one source file at a time."""

import functools
import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version

from triage.files import SHIPPED_INDEX
from triage.releases import store
from triage.releases.store import SUFFIX, IndexedRelease

SHIPPED = SHIPPED_INDEX / "releases"
PACKAGES = ("transformers", "trl", "peft", "accelerate", "datasets", "huggingface-hub", "torch")
_FILES_KEPT = 128
_PAGES_KEPT = 24


class SourceFile:
    """Every variant of one file. Its parts are unpacked on first use."""

    def __init__(self, path: str, record: Callable[[str], bytes]) -> None:
        self.path = path
        self._record = record
        self._converted: dict[str, int] = {}
        self.variants = [variant.releases for variant in store.parse_variants(record("variants"))]
        self.releases = sum(self.variants)

    @functools.cached_property
    def layouts(self) -> list[str]:
        return list(json.loads(self._record("layouts")))

    @functools.cached_property
    def facts(self) -> dict[str, dict[str, str]]:
        """With each set of variants left in hexadecimal, since a query reads few of them."""
        return dict(json.loads(self._record("facts")))

    def about(self, symbol: str) -> list[tuple[list[str], int]]:
        """The words of each description of a symbol, with the releases in which it holds."""
        return [(text.split(), self._releases(variants)) for text, variants in self.facts.get(symbol, {}).items()]

    def _releases(self, variants: str) -> int:
        if variants not in self._converted:
            self._converted[variants] = sum(self.variants[position] for position in bits(int(variants, 16)))
        return self._converted[variants]


class PackageIndex:
    """Sets of releases are integers, with a bit for each position in `releases`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.package = path.stem
        self._database = store.connect(path)
        self.releases = store.read_releases(self._database)
        self.everything = (1 << len(self.releases)) - 1
        self.parsed_versions = [Version(release.version) for release in self.releases]
        self._positions = {version: position for position, version in enumerate(self.parsed_versions)}
        self._order = [self._positions[version] for version in sorted(self._positions)]
        self.file = functools.lru_cache(_FILES_KEPT)(self._file)
        self._page = functools.lru_cache(_PAGES_KEPT)(self._read_page)
        self.homes = functools.lru_cache(_FILES_KEPT)(self._homes)
        self.running_on = functools.lru_cache(_FILES_KEPT)(self._running_on)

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
        query = "SELECT 1 FROM files WHERE path > ? AND path < ? LIMIT 1"
        return bool(store.rows(self._database, query, f"{folder}/", f"{folder}0"))

    def paths_under(self, folder: str) -> list[str]:
        query = "SELECT path FROM files WHERE path > ? AND path < ?"
        return [path for (path,) in store.rows(self._database, query, f"{folder}/", f"{folder}0")]

    def unmangled(self, path: str) -> SourceFile | None:
        """The one file whose path differs from this one only in underscores."""
        query = "SELECT path FROM files WHERE replace(path, '_', '') = ?"
        rows = store.rows(self._database, query, path.replace("_", ""))
        return self.file(rows[0][0]) if len(rows) == 1 else None

    def _file(self, path: str) -> SourceFile | None:
        rows = store.rows(self._database, "SELECT page, slot FROM files WHERE path = ?", path)
        if not rows:
            return None
        page, slot = rows[0]
        return SourceFile(path, lambda column: self._page(page, column)[slot])

    def _read_page(self, page: int, column: str) -> list[bytes]:
        [(data,)] = store.rows(self._database, f"SELECT {column} FROM pages WHERE page = ?", page)
        return store.split(data)

    def _homes(self, name: str) -> tuple[str, ...]:
        """The files that have ever defined a top-level name."""
        query = "SELECT data FROM homes WHERE first <= ? ORDER BY first DESC LIMIT 1"
        rows = store.rows(self._database, query, name)
        page = store.split(rows[0][0])[0] if rows else b""
        # Most look-ups are for a name that another package defines, and those need no parsing.
        return tuple(json.loads(page).get(name, ())) if f'"{name}":'.encode() in page else ()

    def _running_on(self, python: str) -> int:
        """The releases that install on some patch release of this Python, such as `3.8`."""
        patch = ".".join([*python.split(".")[:2], "99"])
        allowed = {spec for spec in {release.python for release in self.releases} if _allows(spec, patch)}
        return sum(1 << position for position, release in enumerate(self.releases) if release.python in allowed)


def bits(number: int) -> Iterator[int]:
    """The positions of a number's set bits."""
    while number:
        lowest = number & -number
        yield lowest.bit_length() - 1
        number ^= lowest


def own_folder(cache_dir: Path) -> Path:
    """Where a team's own packages, and refreshed copies of the shipped ones, are kept."""
    return cache_dir / "releases"


def indexed_packages(cache_dir: Path) -> list[str]:
    found = {path.stem for folder in (SHIPPED, own_folder(cache_dir)) for path in folder.glob(f"*{SUFFIX}")}
    return [*(package for package in PACKAGES if package in found), *sorted(found.difference(PACKAGES))]


def open_index(package: str, cache_dir: Path) -> PackageIndex | None:
    """The fuller of the shipped index and the user's own, since an upgrade of triage can overtake a refresh.

    A damaged refresh leaves the shipped index in use.
    """
    if not package.replace("-", "").isalnum() or len(package) > 100:
        return None
    paths = (folder / f"{package}{SUFFIX}" for folder in (own_folder(cache_dir), SHIPPED))
    indexes = []
    for path in filter(Path.is_file, paths):
        try:
            indexes.append(_open(path, path.stat().st_mtime_ns))
        except store.Damaged:
            if path.parent == SHIPPED or not (SHIPPED / path.name).is_file():
                raise
    return max(indexes, key=lambda index: len(index.releases), default=None)


def index_of_module(module: str, cache_dir: Path) -> PackageIndex | None:
    """The index of the package that provides a dotted module, whose import name may differ from its own."""
    root = module.partition(".")[0]
    named = root.replace("_", "-").lower()
    own = sorted(path.stem for path in own_folder(cache_dir).glob(f"*{SUFFIX}") if path.stem not in PACKAGES)
    indexes = (open_index(package, cache_dir) for package in (named, *own))
    return next((index for index in indexes if index and (index.holds(root) or index.file(f"{root}.py"))), None)


@functools.lru_cache(32)
def _open(path: Path, modified: int) -> PackageIndex:
    return PackageIndex(path)


def _allows(specifier: str, version: str) -> bool:
    try:
        return SpecifierSet(specifier).contains(version)
    except (InvalidSpecifier, InvalidVersion):
        return True

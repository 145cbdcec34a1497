"""The base of one package's release index: a SQLite file from which a query reads only the source files it asks about.

A set of releases is an integer with one bit for each, in the order in which they were indexed. A source file has
variants, one for each distinct content. A page holds every variant of a few similar files and is compressed as one,
so an edit, or a model copied from another, costs few bytes.
"""

import datetime
import hashlib
import json
import lzma
import sqlite3
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import astuple, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from triage.errors import TriageError
from triage.files import write_atomically

FORMAT = 2
"""Format 1 is the same, without the requirements of extras."""
SUFFIX = ".sqlite"
_NAMES_PER_PAGE = 2000
_CHARACTERS_PER_PAGE = 400_000
_FILES_PER_PAGE = 48
_FILTERS = [{"id": lzma.FILTER_LZMA2, "preset": 6, "pb": 0, "nice_len": 273, "dict_size": 1 << 20}]
_SHARED_SCHEMA = f"""
    PRAGMA page_size = 512;
    PRAGMA user_version = {FORMAT};
    CREATE TABLE releases (data BLOB);
    CREATE TABLE homes (first TEXT PRIMARY KEY, data BLOB);
"""
_SCHEMA = """
    CREATE TABLE files (path TEXT PRIMARY KEY, page INTEGER, slot INTEGER) WITHOUT ROWID;
    CREATE TABLE pages (page INTEGER PRIMARY KEY, variants BLOB, layouts BLOB, facts BLOB);
"""

Facts = dict[str, dict[str, int]]
"""Symbol, then description, then the variants for which it holds, one bit each."""


class Damaged(TriageError):
    def __init__(self, what: object) -> None:
        super().__init__(f"{what} is damaged. `triage index releases` builds it again.")


@dataclass(frozen=True)
class IndexedRelease:
    version: str
    date: datetime.date | None
    yanked: bool
    python: str
    """The wheel's Requires-Python."""
    requires: tuple[str, ...]
    """Its requirements, less those of extras."""
    extras: tuple[str, ...] = ()
    """The requirements of its extras, each with its marker, less those for developers or for one CUDA build."""


class Variant(NamedTuple):
    crc: int
    size: int
    releases: int


@dataclass
class File:
    """One source file, whole, as it is held while an index is built."""

    variants: list[Variant] = field(default_factory=list)
    layouts: list[str] = field(default_factory=list)
    facts: Facts = field(default_factory=dict)


def split(data: bytes) -> list[bytes]:
    """The records of a page, one for each slot. They stay unparsed, since a query wants only one of them."""
    try:
        return lzma.decompress(data, lzma.FORMAT_RAW, filters=_FILTERS).split(b"\n")
    except (lzma.LZMAError, TypeError) as error:
        raise Damaged("A release index") from error


def parse(record: bytes | str) -> Any:
    """Pages have no checksum, so damage may show only here."""
    try:
        return json.loads(record)
    except ValueError as error:
        raise Damaged("A release index") from error


def pack(*records: object) -> bytes:
    lines = (json.dumps(record, separators=(",", ":"), ensure_ascii=False, default=str) for record in records)
    return lzma.compress("\n".join(lines).encode(), lzma.FORMAT_RAW, filters=_FILTERS)


def variant_records(variants: Sequence[Variant]) -> list[str]:
    return [" ".join(f"{number:x}" for number in variant) for variant in variants]


def parse_variants(record: bytes | str) -> list[Variant]:
    return [Variant(*(int(number, 16) for number in variant.split())) for variant in parse(record)]


def read_releases(database: sqlite3.Connection) -> list[IndexedRelease]:
    records = map(parse, release_records(database))
    return [
        IndexedRelease(version, datetime.date.fromisoformat(day) if day else None, yanked, python, *map(tuple, lists))
        for version, day, yanked, python, *lists in records
    ]


def release_records(database: sqlite3.Connection) -> list[bytes]:
    return list(filter(None, split(only_row(database, "SELECT data FROM releases")[0])))


def identity(database: sqlite3.Connection, parent: str = "") -> str:
    """Tells one file from another that holds other releases, or that was built by other rules."""
    data, pages = only_row(database, "SELECT data, page_count FROM releases, pragma_page_count")
    return hashlib.sha256(f"{parent} {pages} ".encode() + data).hexdigest()[:10]


def connect(path: Path) -> sqlite3.Connection:
    """Read-only. A file is only ever replaced whole, so it needs no locks and threads can share it."""
    try:
        database = sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True, check_same_thread=False)
        (found,) = database.execute("PRAGMA user_version").fetchone()
        if 1 <= found <= FORMAT:
            database.execute("SELECT 1 FROM releases")
            return database
    except sqlite3.Error as error:
        raise Damaged(path) from error
    database.close()
    if found < FORMAT:
        raise Damaged(path)
    raise TriageError(f"{path} has format {found}, and this triage reads format {FORMAT}. Upgrade triage.")


def rows(database: sqlite3.Connection, query: str, *values: object) -> list[Any]:
    try:
        return database.execute(query, values).fetchall()
    except sqlite3.DatabaseError as error:
        raise Damaged("A release index") from error


def only_row(database: sqlite3.Connection, query: str, *values: object) -> Any:
    found = rows(database, query, *values)
    if len(found) != 1:
        raise Damaged("A release index")
    return found[0]


def check(path: Path) -> None:
    """Raise `Damaged` unless all of a base file or an increment can be read."""
    with closing(connect(path)) as database:
        if rows(database, "PRAGMA quick_check") != [("ok",)]:
            raise Damaged(path)
        read_releases(database)
        query = "SELECT variants, layouts, facts FROM pages" if path.suffix == SUFFIX else "SELECT facts FROM changes"
        for parts in rows(database, query):
            if len({len(split(part)) for part in parts}) != 1:
                raise Damaged(path)


def write(
    path: Path, releases: Sequence[IndexedRelease], files: Mapping[str, File], homes: Mapping[str, list[str]]
) -> None:
    """`homes` gives the files that define each top-level name."""
    with creating(path, _SCHEMA, releases, homes) as database:
        for page, paths in enumerate(_pages(files)):
            slots = [(name, page, slot) for slot, name in enumerate(paths)]
            database.executemany("INSERT INTO files VALUES (?, ?, ?)", slots)
            parts = zip(*(_records(files[name]) for name in paths), strict=True)
            database.execute("INSERT INTO pages VALUES (?, ?, ?, ?)", [page, *(pack(*part) for part in parts)])


@contextmanager
def creating(
    path: Path, schema: str, releases: Sequence[IndexedRelease], homes: Mapping[str, list[str]]
) -> Iterator[sqlite3.Connection]:
    """A file with the tables that bases and increments share. It appears whole, once the block ends."""
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder) / path.name
        with closing(sqlite3.connect(scratch)) as database:
            database.executescript(_SHARED_SCHEMA + schema)
            database.execute("INSERT INTO releases VALUES (?)", [pack(*map(astuple, releases))])
            yield database
            names = sorted(homes)
            for start in range(0, len(names), _NAMES_PER_PAGE):
                data = pack({name: homes[name] for name in names[start : start + _NAMES_PER_PAGE]})
                database.execute("INSERT INTO homes VALUES (?, ?)", [names[start], data])
            database.commit()
            database.execute("VACUUM")
        write_atomically(path, scratch.read_bytes())


def _records(file: File) -> tuple[object, object, object]:
    facts = {
        symbol: {text: f"{bits:x}" for text, bits in known.items()} for symbol, known in sorted(file.facts.items())
    }
    return variant_records(file.variants), file.layouts, facts


def kinship(path: str) -> tuple[list[str], str, str]:
    """Sorts files of one kind in sibling folders, such as each model's `modeling_*.py`, side by side."""
    *folders, name = path.split("/")
    return folders[:2], name.partition("_")[0], path


def _pages(files: Mapping[str, File]) -> Iterator[list[str]]:
    page: list[str] = []
    filled = 0
    for path in sorted(files, key=kinship):
        size = sum(map(len, files[path].layouts))
        if page and (filled + size > _CHARACTERS_PER_PAGE or len(page) == _FILES_PER_PAGE):
            yield page
            page, filled = [], 0
        page.append(path)
        filled += size
    if page:
        yield page

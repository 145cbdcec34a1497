"""The release index of one package on disk: a SQLite file from which a query reads only the source files it asks about.

A set of releases is an integer with one bit for each, in the order in which they were indexed. A source file has
variants, one for each distinct content. All its variants are compressed together, so a small edit costs a few bytes.
"""

import datetime
import json
import lzma
import sqlite3
import tempfile
import zlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any, NamedTuple

from triage.errors import TriageError
from triage.files import write_atomically

FORMAT = 1
SUFFIX = ".sqlite"
_NAMES_PER_PAGE = 2000
_FILTERS = [{"id": lzma.FILTER_LZMA2, "preset": 6, "dict_size": 1 << 20}]
_SCHEMA = f"""
    PRAGMA page_size = 1024;
    PRAGMA user_version = {FORMAT};
    CREATE TABLE releases (data BLOB);
    CREATE TABLE files (path TEXT PRIMARY KEY, variants BLOB, layouts BLOB, facts BLOB);
    CREATE TABLE homes (first TEXT PRIMARY KEY, data BLOB);
"""

Facts = dict[str, dict[str, int]]
"""Symbol, then description, then the variants for which it holds, one bit each."""


@dataclass(frozen=True)
class IndexedRelease:
    version: str
    date: datetime.date | None
    yanked: bool
    python: str
    """The wheel's Requires-Python."""
    requires: tuple[str, ...]
    """Its requirements, less those of extras."""


class Variant(NamedTuple):
    crc: int
    size: int
    releases: int


class Row(NamedTuple):
    """One source file, still packed."""

    path: str
    variants: bytes
    layouts: bytes
    facts: bytes


def pack(value: object) -> bytes:
    text = json.dumps(value, separators=(",", ":"), ensure_ascii=False, default=str)
    return lzma.compress(text.encode(), lzma.FORMAT_RAW, filters=_FILTERS)


def unpack(data: bytes) -> Any:
    return json.loads(lzma.decompress(data, lzma.FORMAT_RAW, filters=_FILTERS))


def pack_variants(variants: Iterable[Variant]) -> bytes:
    return zlib.compress(" ".join(f"{number:x}" for variant in variants for number in variant).encode(), 9)


def unpack_variants(data: bytes) -> list[Variant]:
    numbers = [int(word, 16) for word in zlib.decompress(data).split()]
    return [Variant(*numbers[start : start + 3]) for start in range(0, len(numbers), 3)]


def pack_facts(facts: Facts) -> bytes:
    return pack({symbol: {text: f"{bits:x}" for text, bits in facts[symbol].items()} for symbol in sorted(facts)})


def unpack_facts(data: bytes) -> Facts:
    return {symbol: {text: int(bits, 16) for text, bits in known.items()} for symbol, known in unpack(data).items()}


def unpack_releases(data: bytes) -> list[IndexedRelease]:
    return [
        IndexedRelease(version, datetime.date.fromisoformat(day) if day else None, yanked, python, tuple(requires))
        for version, day, yanked, python, requires in unpack(data)
    ]


def connect(path: Path) -> sqlite3.Connection:
    """Read-only. A file is only ever replaced whole, so it needs no locks and threads can share it."""
    try:
        database = sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True, check_same_thread=False)
        (found,) = database.execute("PRAGMA user_version").fetchone()
        if found == FORMAT:
            database.execute("SELECT 1 FROM releases")
            return database
    except sqlite3.Error as error:
        raise TriageError(f"{path} is damaged ({error}). Delete it and run `triage index releases`.") from error
    database.close()
    advice = "Upgrade triage." if found > FORMAT else "Delete it and run `triage index releases`."
    raise TriageError(f"{path} has format {found}, and this triage reads format {FORMAT}. {advice}")


def write(path: Path, releases: Sequence[IndexedRelease], rows: Iterable[Row], homes: Mapping[str, list[str]]) -> None:
    """`homes` gives, for each top-level name, the files that have ever defined it."""
    names = sorted(homes)
    pages = (names[start : start + _NAMES_PER_PAGE] for start in range(0, len(names), _NAMES_PER_PAGE))
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder) / path.name
        with closing(sqlite3.connect(scratch)) as database:
            database.executescript(_SCHEMA)
            database.execute("INSERT INTO releases VALUES (?)", [pack([astuple(release) for release in releases])])
            database.executemany("INSERT INTO files VALUES (?, ?, ?, ?)", rows)
            for page in pages:
                data = pack({name: homes[name] for name in page})
                database.execute("INSERT INTO homes VALUES (?, ?)", [page[0], data])
            database.commit()
            database.execute("VACUUM")
        write_atomically(path, scratch.read_bytes())

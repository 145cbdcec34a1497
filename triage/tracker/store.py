"""A tracker's index on disk: one SQLite file that holds the issues and the FAISS index of their vectors."""

import contextlib
import json
import sqlite3
import zlib
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import faiss

from triage.errors import TriageError
from triage.settings import Settings
from triage.tracker.related import CrashSummary, IndexedIssue

FORMAT = 1
SCHEMA = f"""
BEGIN;
CREATE TABLE about (record BLOB NOT NULL, checksum INTEGER NOT NULL);
CREATE TABLE issues (number INTEGER PRIMARY KEY, fingerprint TEXT, record BLOB NOT NULL, checksum INTEGER NOT NULL);
CREATE INDEX by_fingerprint ON issues (fingerprint);
CREATE TABLE vectors (part INTEGER PRIMARY KEY, record BLOB NOT NULL, checksum INTEGER NOT NULL);
CREATE TABLE pending (number INTEGER PRIMARY KEY, record BLOB NOT NULL, checksum INTEGER NOT NULL);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class Unusable(TriageError):
    """The file is damaged, or was made with another model. Indexing again fixes it."""


@dataclass(frozen=True)
class About:
    repository: str
    site: str
    model: str
    since: str | None = None
    """Every issue that was last changed before this time is in the index."""


def path_of(repository: str, settings: Settings) -> Path:
    """GitHub ignores case in names, and so must we."""
    return settings.cache_dir / "trackers" / f"{repository.lower()}.sqlite"


def open_published(path: Path) -> sqlite3.Connection:
    """A published file is replaced, never changed, so reading it takes no locks."""
    return sqlite3.connect(f"{path.as_uri()}?mode=ro&immutable=1", uri=True, check_same_thread=False)


@contextlib.contextmanager
def noticing_damage() -> Iterator[None]:
    try:
        yield
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
        if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN")):
            raise TriageError(f"the tracker's index could not be read or written: {error}") from None
        raise Unusable("is damaged") from None


def read_about(database: sqlite3.Connection, model: str) -> About:
    [(version,)] = database.execute("PRAGMA user_version")
    if version > FORMAT:
        raise TriageError(f"the tracker's index has format {version}, which this release does not read; upgrade triage")
    about = About(**json.loads(unsealed(database.execute("SELECT record, checksum FROM about").fetchone())))
    if about.model != model:
        raise Unusable("was made with another embedding model")
    return about


def read_issue(database: sqlite3.Connection, number: int) -> IndexedIssue | None:
    row = database.execute("SELECT record, checksum FROM issues WHERE number = ?", (number,)).fetchone()
    if row is None:
        return None
    fields = json.loads(unsealed(row))
    crash = fields.pop("crash")
    return IndexedIssue(**fields, crash=crash and CrashSummary(**{**crash, "path": tuple(crash["path"])}))


def read_vectors(database: sqlite3.Connection) -> "faiss.Index | None":
    """Read part by part, so that a large index is never in memory twice."""
    if database.execute("SELECT 1 FROM vectors").fetchone() is None:
        return None
    parts = map(unsealed, database.execute("SELECT record, checksum FROM vectors ORDER BY part"))
    waiting = memoryview(b"")

    def read(size: int) -> bytes:
        nonlocal waiting
        waiting = waiting or memoryview(next(parts, b""))
        taken, waiting = waiting[:size], waiting[size:]
        return bytes(taken)

    check_table(database, "vectors")  # An error raised while FAISS reads would lose its type.
    try:
        return faiss.read_index(faiss.PyCallbackIOReader(read))  # type: ignore[attr-defined]
    except RuntimeError:
        raise Unusable("is damaged") from None


def check_table(database: sqlite3.Connection, table: str) -> None:
    for row in database.execute(f"SELECT record, checksum FROM {table}"):
        unsealed(row)


def sealed(value: bytes | About | IndexedIssue) -> tuple[bytes, int]:
    """SQLite checks its own structure but not what it stores, so each record has a checksum."""
    record = value if isinstance(value, bytes) else json.dumps(asdict(value), separators=(",", ":")).encode()
    return record, zlib.crc32(record)


def unsealed(row: Any) -> bytes:
    if row is None or not isinstance(row[0], bytes) or zlib.crc32(row[0]) != row[1]:
        raise Unusable("is damaged")
    return row[0]

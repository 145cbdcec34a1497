"""An increment: the releases that one refresh added to an index, in a small file that never changes again.

It is named after the identity of the index that it extends, so increments form a chain from a base file. It has a row
only for a source file that differs from that index's newest release. A row holds the contents in use, the layouts of
the new ones compressed against the last known layout, and the facts that came or went with each.
"""

import json
import sqlite3
import zlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from triage.releases import store
from triage.releases.store import IndexedRelease, Variant
from triage.releases.symbols import Fact

SUFFIX = ".increment"
_SCHEMA = """
    CREATE TABLE head (baseline INTEGER, yanked TEXT);
    CREATE TABLE files (path TEXT PRIMARY KEY, variants TEXT, change INTEGER) WITHOUT ROWID;
    CREATE TABLE changes (change INTEGER PRIMARY KEY, layouts BLOB, facts BLOB);
"""

HexFacts = dict[str, dict[str, str]]


class Change(NamedTuple):
    variants: Sequence[Variant]
    """With bits that count from the increment's first release. Empty for a file that is gone."""
    last_layout: str = ""
    layouts: Sequence[str] = ()
    toggled: Sequence[Sequence[Fact]] = ()
    """For each new content, the facts that differ from the content before it."""


class Increment:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.database = store.connect(path)
        self.releases = store.read_releases(self.database)
        self.baseline, yanked = store.only_row(self.database, "SELECT baseline, yanked FROM head")
        self.yanked = frozenset(yanked.split())

    def row(self, path: str) -> tuple[list[Variant], int | None] | None:
        """A file's contents in these releases, and the key of its new ones. None if it is as in the baseline."""
        rows = store.rows(self.database, "SELECT variants, change FROM files WHERE path = ?", path)
        return (store.parse_variants(rows[0][0]), rows[0][1]) if rows else None

    def extend_layouts(self, layouts: list[str], change: int) -> None:
        layouts += self._unpack("layouts", change, layouts[-1] if layouts else "")

    def extend_facts(self, facts: HexFacts, change: int, position: int) -> None:
        """`position` is that of the first new content among the file's variants."""
        holding = facts_at(facts, position - 1)
        for bit, toggled in enumerate(self._unpack("facts", change, ""), position):
            holding ^= set(map(tuple, toggled))
            for symbol, text in sorted(holding):
                known = facts.setdefault(symbol, {})
                known[text] = f"{int(known.get(text, '0'), 16) | 1 << bit:x}"

    def _unpack(self, column: str, change: int, preset: str) -> Any:
        (data,) = store.only_row(self.database, f"SELECT {column} FROM changes WHERE change = ?", change)
        try:
            return json.loads(zlib.decompressobj(zdict=_json(preset)).decompress(data))
        except (zlib.error, ValueError) as error:
            raise store.Damaged(self.path) from error


def name_of(package: str, parent: str) -> str:
    return f"{package}.{parent}{SUFFIX}"


def facts_at(facts: HexFacts, position: int) -> set[Fact]:
    """What holds in one variant of a file."""
    if position < 0:
        return set()
    pairs = ((symbol, text, bits) for symbol, known in facts.items() for text, bits in known.items())
    return {(symbol, text) for symbol, text, bits in pairs if int(bits, 16) >> position & 1}


def write(
    path: Path,
    releases: Sequence[IndexedRelease],
    baseline: int,
    yanked: Iterable[str],
    changes: Mapping[str, Change],
    homes: Mapping[str, list[str]],
) -> None:
    """`baseline` is the position of the release that unlisted files are as in. `yanked` covers the whole chain."""
    with store.creating(path, _SCHEMA, releases, homes) as database:
        database.execute("INSERT INTO head VALUES (?, ?)", [baseline, " ".join(sorted(yanked))])
        for key, (name, change) in enumerate(sorted(changes.items())):
            _insert(database, key, name, change)


def _insert(database: sqlite3.Connection, key: int, name: str, change: Change) -> None:
    variants = _json(store.variant_records(change.variants)).decode()
    database.execute("INSERT INTO files VALUES (?, ?, ?)", [name, variants, key if change.layouts else None])
    if change.layouts:
        packed = [_pack(change.layouts, change.last_layout), _pack(change.toggled, "")]
        database.execute("INSERT INTO changes VALUES (?, ?, ?)", [key, *packed])


def _pack(value: object, preset: str) -> bytes:
    packer = zlib.compressobj(9, zdict=_json(preset))
    return packer.compress(_json(value)) + packer.flush()


def _json(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode()

"""An increment: the releases that one refresh added to an index, in a small file that never changes again.

It is named after the identity of the index that it extends, so increments form a chain from a base file. It has a row
only for a source file that differs from that index's newest release. A row holds the contents in use, the layouts of
the new ones compressed against the last known layout, and the facts that came or went with each. The changes
of similar files share a page, since one edit is often made to every model.
"""

import functools
import json
import sqlite3
import zlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from triage.releases import store
from triage.releases.store import IndexedRelease, Variant
from triage.releases.symbols import Fact

SUFFIX = ".increment"
_CHANGES_PER_PAGE = 128
_PAGES_KEPT = 4
_LENGTH_BYTES = 4
_SCHEMA = """
    CREATE TABLE head (baseline INTEGER, yanked TEXT);
    CREATE TABLE files (path TEXT PRIMARY KEY, variants TEXT, change INTEGER) WITHOUT ROWID;
    CREATE TABLE changes (page INTEGER PRIMARY KEY, layouts BLOB, facts BLOB);
"""

HexFacts = dict[str, dict[str, str]]


class FileChange(NamedTuple):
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
        self._facts = functools.lru_cache(_PAGES_KEPT)(lambda page: store.split(self._page("facts", page)))

    def row(self, path: str) -> tuple[list[Variant], int | None] | None:
        """A file's contents in these releases, and the key of its new ones. None if it is as in the baseline."""
        rows = store.rows(self.database, "SELECT variants, change FROM files WHERE path = ?", path)
        return (store.parse_variants(rows[0][0]), rows[0][1]) if rows else None

    def extend_layouts(self, layouts: list[str], change: int) -> None:
        page, slot = divmod(change, _CHANGES_PER_PAGE)
        data, start = self._page("layouts", page), 0
        for _ in range(slot):
            start += _LENGTH_BYTES + int.from_bytes(data[start : start + _LENGTH_BYTES])
        unpacker = zlib.decompressobj(zdict=_json(layouts[-1] if layouts else ""))
        try:
            layouts += store.parse(unpacker.decompress(data[start + _LENGTH_BYTES :]))
        except zlib.error as error:
            raise store.Damaged(self.path) from error

    def extend_facts(self, facts: HexFacts, change: int, position: int) -> None:
        """`position` is that of the first new content among the file's variants."""
        page, slot = divmod(change, _CHANGES_PER_PAGE)
        holding = facts_at(facts, position - 1)
        for bit, toggled in enumerate(store.parse(self._facts(page)[slot]), position):
            holding ^= set(map(tuple, toggled))
            for symbol, text in sorted(holding):
                known = facts.setdefault(symbol, {})
                known[text] = f"{int(known.get(text, '0'), 16) | 1 << bit:x}"

    def _page(self, column: str, page: int) -> bytes:
        return bytes(store.only_row(self.database, f"SELECT {column} FROM changes WHERE page = ?", page)[0])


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
    changes: Mapping[str, FileChange],
    homes: Mapping[str, list[str]],
) -> None:
    """`baseline` is the position of the release that unlisted files are as in. `yanked` covers the whole chain."""
    with store.creating(path, _SCHEMA, releases, homes) as database:
        database.execute("INSERT INTO head VALUES (?, ?)", [baseline, " ".join(sorted(yanked))])
        _insert(database, changes)


def _insert(database: sqlite3.Connection, changes: Mapping[str, FileChange]) -> None:
    edited = sorted((name for name, change in changes.items() if change.layouts), key=store.kinship)
    keys = {name: key for key, name in enumerate(edited)}
    for name, change in sorted(changes.items()):
        variants = _json(store.variant_records(change.variants)).decode()
        database.execute("INSERT INTO files VALUES (?, ?, ?)", [name, variants, keys.get(name)])
    for page, start in enumerate(range(0, len(edited), _CHANGES_PER_PAGE)):
        held = [changes[name] for name in edited[start : start + _CHANGES_PER_PAGE]]
        parts = [b"".join(map(_packed_layouts, held)), store.pack(*(change.toggled for change in held))]
        database.execute("INSERT INTO changes VALUES (?, ?, ?)", [page, *parts])


def _packed_layouts(change: FileChange) -> bytes:
    packer = zlib.compressobj(9, zdict=_json(change.last_layout))
    packed = packer.compress(_json(change.layouts)) + packer.flush()
    return len(packed).to_bytes(_LENGTH_BYTES) + packed


def _json(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode()

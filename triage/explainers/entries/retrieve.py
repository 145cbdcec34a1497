"""Three ways to propose entries for a failure: by meaning, by shared words, and by a sign's exact wording."""

import re
import sqlite3
import threading
from collections.abc import Sequence
from typing import NamedTuple

import re2

from triage.embedding import Embed
from triage.explainers.entries.index import Card, Indexed, flat_index
from triage.kb.conditions import Facts
from triage.kb.patterns import compiled, options

_NEIGHBORS = 48
_MOST_WORDS = 40
_PATTERN_MEMORY = 256 << 20
_NEEDS_UNICODE = re.compile(r"[^\x00-\x7f]|\\[pPx]")


class Neighbor(NamedTuple):
    entry: str
    text: str
    matches: bool
    """False for a look-alike that the entry must not match."""
    similarity: float


class Dense:
    def __init__(self, indexed: Indexed, embed: Embed) -> None:
        self._embed = embed
        self._index = flat_index(indexed)
        self._rows: list[tuple[str, str, bool]] = [
            (card.id, text, number < len(card.texts) - card.look_alikes)
            for card, _ in indexed.values()
            for number, text in enumerate(card.texts)
        ]

    def neighbors(self, query: str) -> list[Neighbor]:
        """The closest texts by cosine similarity, best first."""
        scores, rows = self._index.search(self._embed([query]), min(_NEIGHBORS, len(self._rows)))
        return [Neighbor(*self._rows[int(row)], float(score)) for score, row in zip(scores[0], rows[0], strict=True)]

    def nearest(self, query: str, count: int) -> dict[str, float]:
        return nearest_entries(self.neighbors(query), count)


def nearest_entries(neighbors: Sequence[Neighbor], count: int) -> dict[str, float]:
    best: dict[str, float] = {}
    for near in neighbors:
        if near.matches:
            best.setdefault(near.entry, near.similarity)
    return dict(list(best.items())[:count])


class Lexical:
    """BM25, as SQLite's full-text search computes it."""

    def __init__(self, cards: Sequence[Card]) -> None:
        self._lock = threading.Lock()
        self._database = sqlite3.connect(":memory:", check_same_thread=False)
        self._database.execute("CREATE VIRTUAL TABLE cards USING fts5(id, words)")
        rows = ((card.id, " ".join([*card.texts[: len(card.texts) - card.look_alikes], card.cause])) for card in cards)
        self._database.executemany("INSERT INTO cards VALUES (?, ?)", rows)

    def nearest(self, query: str, count: int) -> list[str]:
        words = list(dict.fromkeys(re.findall(r"[A-Za-z0-9]{2,}", query)))[:_MOST_WORDS]
        if not words:
            return []
        any_word = " OR ".join(f'"{word}"' for word in words)
        with self._lock:
            rows = self._database.execute(
                "SELECT id FROM cards WHERE cards MATCH ? ORDER BY rank LIMIT ?", (any_word, count)
            )
            return [entry_id for (entry_id,) in rows]


class Exact:
    """All signs' patterns in one automaton, so that a long or odd message cannot push its entry off the list."""

    def __init__(self, cards: Sequence[Card]) -> None:
        chosen = options()
        chosen.max_mem = _PATTERN_MEMORY
        # Over single bytes it is built in half the time. The few patterns that need Unicode are tried one by one.
        chosen.encoding = re2.Options.Encoding.LATIN1
        self._patterns = re2.Set.SearchSet(chosen)
        self._owners: list[str] = []
        self._unicode: list[tuple[str, str]] = []
        self._by_type: dict[str, list[str]] = {}
        for card in cards:
            for pattern in card.patterns:
                if _NEEDS_UNICODE.search(pattern):
                    self._unicode.append((card.id, pattern))
                else:
                    self._patterns.Add(pattern.encode())
                    self._owners.append(card.id)
            for kind in card.types:
                self._by_type.setdefault(kind, []).append(card.id)
        self._patterns.Compile()

    def wording(self, text: bytes) -> list[str]:
        one_byte_each = text.decode(errors="replace").encode("latin-1", errors="replace")
        found = [self._owners[number] for number in self._patterns.Match(one_byte_each) or ()]
        return found + [entry_id for entry_id, pattern in self._unicode if compiled(pattern).search(text)]

    def matching(self, facts: Facts) -> list[str]:
        subjects = [*(message for _, message in facts.errors), *facts.clues]
        by_wording = {entry_id for text in subjects for entry_id in self.wording(text)}
        by_type = {entry_id for kind, _ in facts.errors for entry_id in self._by_type.get(kind, ())}
        return sorted(by_wording | by_type)

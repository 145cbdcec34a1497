"""The entry index: for each entry a card of what retrieval needs, and the vectors of the card's texts."""

import contextlib
import hashlib
import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

import faiss
import numpy as np

from triage.embedding import Embed, Vectors
from triage.errors import TriageError
from triage.files import SHIPPED_INDEX, digest, write_atomically
from triage.kb.conditions import gist, plain
from triage.kb.load import KnowledgeBase, content_hash
from triage.kb.schema import Entry
from triage.report import read_text
from triage.settings import Settings

FORMAT = 2
SHIPPED = SHIPPED_INDEX / "entries"


@dataclass(frozen=True)
class Card:
    id: str
    hash: str
    texts: list[str]
    """The title, then the wording of each example that the entry must match, then of each that it must not."""
    look_alikes: int
    """How many of the texts, at the end, are of the last kind."""
    cause: str
    patterns: list[str]
    """Those of its signs, over an error's message or a clue."""
    types: list[str]
    """Exception types that are a sign whatever the message."""


Indexed = dict[str, tuple[Card, Vectors | None]]


def card_of(entry: Entry) -> Card:
    texts = list(dict.fromkeys([plain(entry.title), *_wordings(entry, matching=True)]))
    look_alikes = list(dict.fromkeys(_wordings(entry, matching=False)))
    return Card(
        id=entry.id,
        hash=entry.hash,
        texts=texts + look_alikes,
        look_alikes=len(look_alikes),
        cause=entry.cause,
        patterns=[pattern for sign in entry.signs for pattern in sign.message or sign.clue],
        types=[kind for sign in entry.signs if not (sign.message or sign.clue) for kind in sign.type],
    )


def _wordings(entry: Entry, matching: bool) -> list[str]:
    examples = [example for example in entry.examples if (example.expect != "no-match") == matching]
    return [gist(failure) for example in examples if (failure := read_text(example.text).failure)]


def index_entry(entry: Entry, embed: Embed | None) -> tuple[Card, Vectors | None]:
    card = card_of(entry)
    return card, embed(card.texts) if embed else None


def current_index(
    kb: KnowledgeBase, settings: Settings, model_of: Callable[[], Embed | None]
) -> tuple[Indexed, list[str]]:
    """Every sound entry, and a line for each broken one. What the shipped index lacks is indexed into the cache."""
    model = settings.embedding_model
    cached = settings.cache_dir / "entries" / digest(model, kb.roots)
    shipped, own = read_index(SHIPPED, model), read_index(cached, model)
    indexed: Indexed = {}
    problems = []
    grew = False
    for entry_id, folder in kb.folders.items():
        try:
            current = content_hash(folder)
            stored = [index[entry_id] for index in (shipped, own) if entry_id in index]
            found = next((item for item in stored if item[0].hash == current), None)
            if found is None:
                found = own[entry_id] = index_entry(kb.entry(entry_id), model_of())
                grew = True
            indexed[entry_id] = found
        except TriageError as error:
            problems.append(str(error))
    if grew and model_of():
        with contextlib.suppress(OSError):  # A cache that cannot be written only costs time.
            write_index(cached, model, own)
    return indexed, problems


def flat_index(indexed: Indexed) -> "faiss.Index":
    """One row for each text of each card, in order."""
    rows = np.concatenate([vectors for _, vectors in indexed.values() if vectors is not None])
    index = faiss.IndexFlatIP(rows.shape[1])
    index.add(rows)
    return index


def write_index(folder: Path, model: str, indexed: Indexed) -> None:
    vectors = faiss.serialize_index(flat_index(indexed)).tobytes()
    cards = [asdict(card) for card, _ in indexed.values()]
    contents = {"format": FORMAT, "model": model, "vectors": hashlib.sha256(vectors).hexdigest(), "cards": cards}
    write_atomically(folder / "vectors.faiss", vectors)
    write_atomically(folder / "cards.json", json.dumps(contents, indent=1) + "\n")


def read_index(folder: Path, model: str) -> Indexed:
    """Empty when the index is absent, damaged, half written or of another model, since it can be made again."""
    try:
        contents = json.loads((folder / "cards.json").read_bytes())
        vectors = (folder / "vectors.faiss").read_bytes()
        expected = (FORMAT, model, hashlib.sha256(vectors).hexdigest())
        if (contents["format"], contents["model"], contents["vectors"]) != expected:
            return {}
        cards = [Card(**fields) for fields in contents["cards"]]
    except (OSError, ValueError, KeyError, TypeError):
        return {}
    index = faiss.deserialize_index(np.frombuffer(vectors, dtype=np.uint8))
    rows = np.split(index.reconstruct_n(0, index.ntotal), np.cumsum([len(card.texts) for card in cards])[:-1])
    return {card.id: (card, part) for card, part in zip(cards, rows, strict=True)}

"""How alike two crashes are. Embeddings propose; the exception, its words and its frames decide."""

import re

from triage.match.index import wording
from triage.match.tracker.related import Crash
from triage.report import Error, Failure

# `python -m benchmarks.tracker` derives this from one half of its crashes and reports on the other.
THRESHOLD = 0.7
_DEEPEST = 6
_MOST_WORDS = 40
_VARYING = re.compile(r"(?:[A-Za-z]:\\|~?[\w.-]{0,200}+/)[^\s'\"),]*+|\b0x[0-9a-f]++|\b\d[\w.]*+")


def crash_of(failure: Failure) -> Crash:
    frames = [frame for frame in failure.frames if frame.package not in (None, "python")] or failure.frames
    # Markdown eats underscores.
    calls = (f"{frame.package or ''} {frame.function}".replace("_", "") for frame in frames)
    own = failure.own_frame
    path = tuple(dict.fromkeys(reversed(list(calls))))[:_DEEPEST]
    return Crash(failure.fingerprint, failure.type, _words(failure), path, own.code[:200] if own else "")


def text_of(failure: Failure) -> str:
    """What is embedded."""
    return _VARYING.sub("0", wording(failure))


def likeness(ours: Crash, theirs: Crash, similarity: float) -> float:
    """From 0 to 1. `similarity` is that of their embeddings."""
    if ours.type and theirs.type and ours.type != theirs.type:
        return 0.0
    return (similarity + _overlap(set(ours.words.split()), set(theirs.words.split()))) / 2


def is_same(ours: Crash, theirs: Crash) -> bool:
    return ours.fingerprint == theirs.fingerprint and bool(ours.path)


def _words(error: Error) -> str:
    message = _VARYING.sub(" ", error.message[:1000]).replace("_", "").lower()
    return " ".join(re.findall(r"\w+", message)[:_MOST_WORDS])


def _overlap(left: set[str], right: set[str]) -> float:
    return len(left & right) / len(left | right) if left or right else 1.0

"""How alike two crashes are. Embeddings propose; the exception, its words and its frames decide."""

import re

from triage.match.conditions import plain
from triage.match.index import wording
from triage.match.tracker.related import Crash
from triage.report import Failure, Frame

# `python -m benchmarks.tracker` derives this from one half of its crashes and reports on the other.
THRESHOLD = 0.7
_DEEPEST = 4
_MOST_WORDS = 40
# A message with fewer words than this, such as "list index out of range", is raised for many reasons.
_TELLING_WORDS = 7
_VARYING = re.compile(r"(?:[A-Za-z]:\\|~?[\w.-]{0,200}+/)[^\s'\"),]*+|\b0x[0-9a-f]++|\b\d[\w.]*+")
# In Python's own messages, one name is all that tells two mistakes apart.
_SUBJECT = re.compile(
    r"(?:has no attribute|keyword argument|import name|module named|^name|required \w[\w -]{0,20} arguments?:"
    r"|^) ?'([\w.-]{1,100})'(?! object)"
)
_PLUMBING = ("callimpl", "wrappedcallimpl", "call", "wrapper", "inner", "decoratecontext", "torchfunction")


def crash_of(failure: Failure) -> Crash:
    message = plain(failure.message[:1000])
    subject = _SUBJECT.search(message)
    calls = [call for frame in reversed(failure.frames) if (call := _call(frame))]
    # With no library below it, the reporter's own line is where it happened.
    own = failure.frames[-1].code if failure.frames and not failure.frames[-1].package else ""
    return Crash(
        fingerprint=failure.fingerprint,
        type=failure.type,
        subject=_words(subject[1].partition(".")[0] if "module named" in subject[0] else subject[1]) if subject else "",
        words=_words(_VARYING.sub(" ", message)),
        path=tuple(dict.fromkeys(calls))[:_DEEPEST],
        own=_words(own),
    )


def text_of(failure: Failure) -> str:
    """What is embedded."""
    return _VARYING.sub("0", wording(failure))


def likeness(ours: Crash, theirs: Crash, similarity: float) -> float:
    """From 0 to 1. `similarity` is that of their embeddings."""
    if _differ(ours.type, theirs.type) or _differ(ours.subject, theirs.subject):
        return 0.0
    said = (similarity + _overlap(set(ours.words.split()), set(theirs.words.split()))) / 2
    places = [_place(crash) for crash in (ours, theirs)]
    place = _overlap(*places) if all(places) else 0.5
    weight = 0.2 if _telling(ours) and _telling(theirs) else 0.5
    return (1 - weight) * said + weight * place


def is_same(ours: Crash, theirs: Crash) -> bool:
    """Without frames, or from different callers, one message is only ever close."""
    if ours.fingerprint != theirs.fingerprint or not (_place(ours) and _place(theirs)):
        return False
    return _telling(ours) or _place(ours) == _place(theirs)


def _telling(crash: Crash) -> bool:
    return bool(crash.subject) or len(crash.words.split()) >= _TELLING_WORDS


def _place(crash: Crash) -> set[str]:
    return set(crash.own.split() or crash.path)


def _call(frame: Frame) -> str | None:
    function = frame.function.replace("_", "")
    return f"{frame.package} {function}" if frame.package and function not in _PLUMBING else None


def _words(text: str) -> str:
    """Without underscores, which Markdown eats."""
    return " ".join(re.findall(r"\w+", text.replace("_", "").lower())[:_MOST_WORDS])


def _differ(left: str, right: str) -> bool:
    return bool(left and right) and left != right


def _overlap(left: set[str], right: set[str]) -> float:
    return len(left & right) / len(left | right) if left or right else 1.0

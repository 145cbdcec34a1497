"""Recognizing a known error in a wording that no sign lists, by its nearest examples and its frames."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from triage.explainers.entries.retrieve import Neighbor
from triage.kb.conditions import Facts, search
from triage.kb.evidence import ENOUGH, Candidate, with_context
from triage.kb.load import KnowledgeBase

# Errors that share a template and differ in one name are close in meaning and have nothing else in common.
_SUBJECT = re.compile(
    r"(?:import name|no attribute|keyword argument|module named|Tokenizer class|^KeyError:|: name) ['\"]?(\w[\w.]*\w)"
)
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_MARGIN = 0.03
_RUNTIME_ERRORS = {"RuntimeError", "NotImplementedError", "AcceleratorError", "OutOfMemoryError", "DistNetworkError"}


@dataclass(frozen=True)
class Thresholds:
    """`python -m benchmarks.matching` shows what each value lets through."""

    with_frames: float = 0.85
    alone: float = 0.93


def most_similar(
    query: str, neighbors: Sequence[Neighbor], facts: Facts, kb: KnowledgeBase, thresholds: Thresholds
) -> Candidate | None:
    """The one entry that the error resembles, if no other entry and no look-alike of its own is about as close."""
    subject = _SUBJECT.search(query)
    kind = facts.errors[0][0]
    found: dict[str, tuple[Candidate, bool]] = {}
    for near in neighbors:
        same_subject = not subject or _names(near.text, subject[1])
        if not (near.matches and same_subject and _same_type(kind, near.text)) or near.entry in found:
            continue
        entry = kb.entry(near.entry)
        frames_fit = search(entry.frames, facts.frames) is not None
        note = f"the message is close to a known wording (similarity {near.similarity:.2f})"
        evidence = (f"{note} and the frames fit" if frames_fit else note,)
        candidate = with_context(Candidate(entry, ENOUGH, near.similarity, evidence=evidence, resembles=True), facts)
        if candidate.fits:
            found[near.entry] = candidate, frames_fit
    ranked = sorted(found.values(), key=lambda pair: _standing(*pair), reverse=True)
    if not ranked:
        return None
    best, frames_fit = ranked[0]
    if best.similarity < (thresholds.with_frames if frames_fit else thresholds.alone):
        return None
    if len(ranked) > 1 and _standing(*ranked[0]) - _standing(*ranked[1]) < _MARGIN:
        return None
    # A look-alike with the same words as an example is told from it by the frames or by a support.
    allowance = _MARGIN if frames_fit or best.points > ENOUGH else -0.001
    for near in neighbors:
        own_look_alike = near.entry == best.entry.id and not near.matches
        if near.similarity > best.similarity + (allowance if own_look_alike else 2 * _MARGIN):
            return None
    return replace(best, points=ENOUGH)


def has_other_subject(query: str, texts: Iterable[str]) -> bool:
    """Whether the error is about a name that no example has, so that none can resemble it."""
    subject = _SUBJECT.search(query)
    return subject is not None and not any(subject[1] in text and _names(text, subject[1]) for text in texts)


def _names(text: str, name: str) -> bool:
    return name in re.findall(r"\w[\w.]*\w", text)


def differs_only_in_numbers(query: str, neighbors: Sequence[Neighbor]) -> bool:
    """Such a message is a known wording, and its numbers are why no sign holds."""
    return any(_NUMBER.sub("0", near.text) == _NUMBER.sub("0", query) for near in neighbors)


def _standing(candidate: Candidate, frames_fit: bool) -> float:
    return candidate.similarity + 2 * _MARGIN * (frames_fit + (candidate.points > ENOUGH))


def _same_type(kind: str, text: str) -> bool:
    """A pasted message may lack its type, and torch has turned many a RuntimeError into a subclass."""
    other = text.partition(":")[0]
    return not kind or kind == other or {kind, other} <= _RUNTIME_ERRORS

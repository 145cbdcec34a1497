"""Which of the weighed candidates fit best."""

from collections.abc import Iterable

from triage.kb.evidence import Candidate

_MOST_RIVALS = 3


def rank(candidates: Iterable[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda item: (item.fits, *_strength(item), item.similarity), reverse=True)


def leaders(ranked: list[Candidate]) -> list[Candidate]:
    """The candidates that fit best: one for `known`, two or three for `ambiguous`, none for `unknown`."""
    best = [item for item in ranked if item.fits and _strength(item) == _strength(ranked[0])]
    return best if len(best) <= _MOST_RIVALS else []


def _strength(candidate: Candidate) -> tuple[int, bool]:
    return candidate.points, candidate.direct

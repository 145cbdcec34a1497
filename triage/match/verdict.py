"""From weighed candidates to a verdict."""

from collections.abc import Iterable
from typing import Literal

from triage.match.evidence import Candidate

Verdict = Literal["known", "ambiguous", "unknown", "no-failure"]
_MOST_RIVALS = 3


def rank(candidates: Iterable[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda item: (item.fits, *_strength(item), item.similarity), reverse=True)


def leaders(ranked: list[Candidate]) -> list[Candidate]:
    """The candidates that fit best: one for `known`, two or three for `ambiguous`, none for `unknown`."""
    best = [item for item in ranked if item.fits and _strength(item) == _strength(ranked[0])]
    return best if len(best) <= _MOST_RIVALS else []


def verdict_for(count: int) -> Verdict:
    return "unknown" if count == 0 else "known" if count == 1 else "ambiguous"


def _strength(candidate: Candidate) -> tuple[int, bool]:
    return candidate.points, candidate.direct

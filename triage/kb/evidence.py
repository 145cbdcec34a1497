"""Weighing one entry against one report."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from triage.kb.conditions import Facts, Values, fill, holds, search, within
from triage.kb.schema import Entry, Sign

POINTS = {"certain": 3, "likely": 2, "weak": 1}
ENOUGH = POINTS["likely"]
_CONSTRUCTOR = re.compile(rb"(\w{1,100})\.__init__\(\) got an unexpected keyword")


@dataclass(frozen=True)
class Candidate:
    entry: Entry
    points: int = 0
    similarity: float = 0.0
    direct: bool = False
    """The sign is on the failure itself, not on an exception chained to it."""
    evidence: tuple[str, ...] = ()
    against: tuple[str, ...] = ()
    values: Mapping[str, str] = field(default_factory=dict)
    remarks: tuple[str, ...] = ()
    """Sentences about this report that follow the entry's cause."""
    headline: str | None = None
    cause: str | None = None
    """With `headline`, what a support says in place of the entry's own."""
    ruled_out: bool = False
    resembles: bool = False
    """No sign holds: it was found by similarity."""

    @property
    def fits(self) -> bool:
        return self.points >= ENOUGH and not self.ruled_out

    @property
    def score(self) -> float:
        """Orders candidates on a scale from 0 to 1. It is not a probability."""
        return 0.0 if self.ruled_out or self.points <= 0 else round(1 - 0.4**self.points, 2)

    def say(self, template: str) -> str:
        return fill(template, {**self.entry.values, **self.values})


def weigh(entry: Entry, facts: Facts, similarity: float = 0.0) -> Candidate:
    candidate = _by_sign(entry, facts, similarity)
    if candidate is None:
        return Candidate(entry, similarity=similarity, against=("none of its signs is in the report",))
    return with_context(candidate, facts)


def with_context(candidate: Candidate, facts: Facts) -> Candidate:
    """After the entry's supports, exclusions and version ranges."""
    return _exclude(_support(candidate, facts), facts)


def has_wording(entry: Entry, facts: Facts) -> bool:
    """Whether a sign lists this message, whatever the rest of that sign says."""
    messages = [message for _, message in facts.errors]
    return any(search(sign.message, messages) is not None for sign in entry.signs)


def _by_sign(entry: Entry, facts: Facts, similarity: float) -> Candidate | None:
    seen = [(sign, found) for sign in entry.signs if (found := holds(sign, facts)) is not None]
    if not seen:
        return None
    seen.sort(key=lambda pair: -POINTS[pair[0].weight])
    best = seen[0][0]
    values: Values = {}
    for _, captured in seen:
        values = captured | values
    outermost = replace(facts, errors=facts.errors[:1])
    direct = any(holds(sign, outermost) is not None for sign, _ in seen)
    return Candidate(entry, POINTS[best.weight], similarity, direct, (_describe(best),), values=values)


def _support(candidate: Candidate, facts: Facts) -> Candidate:
    for support in candidate.entry.supports:
        captured = holds(support, facts, candidate.values)
        if captured is None:
            continue
        candidate = replace(
            candidate, points=candidate.points + support.points, values={**captured, **candidate.values}
        )
        note = candidate.say(support.note)
        if support.points < 0:
            candidate = replace(candidate, against=(*candidate.against, note))
        else:
            candidate = replace(candidate, evidence=(*candidate.evidence, note))
        candidate = replace(
            candidate, headline=candidate.headline or support.headline, cause=candidate.cause or support.cause
        )
        if support.says:
            candidate = replace(candidate, remarks=(*candidate.remarks, candidate.say(support.says)))
    return candidate


def _exclude(candidate: Candidate, facts: Facts) -> Candidate:
    entry = candidate.entry
    reasons = [candidate.say(rule.note) for rule in entry.rules_out if holds(rule, facts, candidate.values) is not None]
    if own := _own_class(facts):
        reasons.append(f"the report defines `{own}` itself, with no base class")
    for package, span in entry.affects.items():
        releases = facts.versions.get(package, ())
        # A development build lies somewhere between two releases, so it is on neither side of a boundary.
        if within(releases, span) is False and not any("dev" in release for release in releases):
            reasons.append(f"it affects {package}{span}, and the report is on {releases[-1]}")
    return replace(candidate, against=(*candidate.against, *reasons), ruled_out=bool(reasons))


def _own_class(facts: Facts) -> str | None:
    """A class whose constructor refused a keyword, if it only shares its name with a library's."""
    found = _CONSTRUCTOR.match(facts.errors[0][1]) if facts.errors else None
    defined = found and re.search(rb"^ *class %s(\((object)?\))?:" % found[1], facts.text, re.MULTILINE)
    return found[1].decode() if found and defined else None


def _describe(sign: Sign) -> str:
    parts = {"error": sign.type or sign.message, "log": sign.clue, "frames": sign.frame, "context": sign.text}
    subject = " and ".join(name for name, given in parts.items() if given)
    strength = {"certain": "only this cause", "likely": "this cause, as a rule", "weak": "this cause among others"}
    return f"{subject} typical of {strength[sign.weight]}"

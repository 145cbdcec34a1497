"""What triage concluded about one report."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from triage.kb import edits
from triage.kb.passes import Pass
from triage.kb.schema import Change, Fix, Trap
from triage.match.advice import Advice
from triage.match.evidence import Candidate
from triage.match.verdict import Verdict, verdict_for
from triage.releases import Versions
from triage.releases.api import Api
from triage.report import Failure, Report
from triage.verify.plan import Plan
from triage.verify.result import FixOutcome, FixStatus, Result, TrapOutcome

if TYPE_CHECKING:
    from triage.llm.assist import Assistance
    from triage.match.tracker.related import Related


@dataclass(frozen=True)
class OfferedFix:
    fix: Fix
    title: str
    diff: str
    outcome: FixOutcome

    @property
    def status(self) -> FixStatus:
        return self.outcome.status


@dataclass(frozen=True)
class Warned:
    trap: Trap
    outcome: TrapOutcome


@dataclass(frozen=True)
class Match:
    candidate: Candidate
    advice: Advice
    plan: Plan | None
    last_pass: Pass | None = None
    result: Result | None = None
    """None until the plan has been given to a runner."""

    @property
    def id(self) -> str:
        return self.candidate.entry.id

    @property
    def cause(self) -> str:
        return " ".join([self.candidate.say(self.candidate.entry.cause), *self.candidate.remarks])

    @property
    def fixes(self) -> tuple[OfferedFix, ...]:
        """In the order to offer them, with any that failed last."""
        offered = [self._offer(number) for number in self.advice.fixes]
        return tuple(sorted(offered, key=lambda item: item.status == "failed"))

    @property
    def traps(self) -> tuple[Warned, ...]:
        outcomes = {number: self._result.trap(number) for number in self.advice.traps}
        return tuple(Warned(self.candidate.entry.traps[number], outcome) for number, outcome in outcomes.items())

    @property
    def _result(self) -> Result:
        return self.result or Result(entry=self.id, status="not-run", detail=self.candidate.entry.no_repro or "")

    def _offer(self, number: int) -> OfferedFix:
        fix = self.candidate.entry.fixes[number]
        outcome = self._result.fix(number) if fix.runnable else FixOutcome(status="not-run")
        return OfferedFix(fix, self.candidate.say(fix.title), self._diff(fix), outcome)

    def _diff(self, change: Change) -> str:
        repro = self.advice.repro
        return edits.diff(self.candidate.entry.scripts[repro.script] if repro else None, change.edits)


@dataclass(frozen=True)
class Answer:
    source: str
    report: Report
    versions: Mapping[str, Versions]
    matches: tuple[Match, ...] = ()
    """One when the cause is known; two or three when it is ambiguous."""
    considered: tuple[Candidate, ...] = ()
    notes: tuple[str, ...] = ()
    issue: str | None = None
    """The issue that the report came from, as `owner/repo#123`."""
    related: tuple["Related", ...] = ()
    """From the trackers' history: the same crash, or else up to three close ones."""
    assistance: "Assistance | None" = None
    api: Api | None = None

    @property
    def same_crash(self) -> "Related | None":
        return next((item for item in self.related if item.same), None)

    @property
    def failure(self) -> Failure | None:
        return self.report.failure

    @property
    def verdict(self) -> Verdict:
        return verdict_for(len(self.matches)) if self.failure else "no-failure"

    @property
    def fingerprint(self) -> str | None:
        return self.failure.fingerprint if self.failure else None

    @property
    def plans(self) -> tuple[Plan, ...]:
        return tuple(match.plan for match in self.matches if match.plan)

    @property
    def missing(self) -> tuple[str, ...]:
        """Nobody is asked for versions that their frames already give."""
        dated = any(versions.inferred for versions in self.versions.values())
        return tuple(key for key in self.report.missing if not (dated and key == "versions"))

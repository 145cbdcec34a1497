"""What triage concluded about one report, as plain values.

In prose, backticks mark code. Put a reporter's words through `triage.quoting.quoted` first.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from triage.report import Failure, Frame, Report

if TYPE_CHECKING:
    from triage.kb.evidence import Candidate
    from triage.kb.passes import Pass
    from triage.kb.schema import ScriptEdit
    from triage.llm.assist import Assistance
    from triage.releases import Versions
    from triage.releases.api import Api
    from triage.rewrite import Rewrite
    from triage.tracker.related import Related
    from triage.verify.plan import Plan
    from triage.verify.result import Result

Verdict = Literal["known", "ambiguous", "unknown", "no-failure"]
Role = Literal["cause", "alternative", "context"]
FixStatus = Literal["verified", "failed", "not-reproduced", "not-run"]
TrapStatus = Literal["confirmed", "unconfirmed", "not-run"]


@dataclass(frozen=True)
class Location:
    """A line of the user's own code."""

    path: str
    line: int | None
    code: str = ""
    function: str = ""
    cell: int | None = None
    """In a notebook, the cell that `line` counts from."""
    columns: tuple[int, int] | None = None
    """The part of `code` that is at fault, as a slice."""

    @classmethod
    def of(cls, frame: Frame, word: str = "") -> "Location":
        """`word` is underlined if the line has it, and otherwise whatever Python underlined."""
        start = frame.code.find(word) if word else -1
        columns = (start, start + len(word)) if start >= 0 else frame.columns
        return cls(frame.path, frame.line, frame.code, frame.function, frame.cell, columns)


@dataclass(frozen=True)
class Fix:
    """One thing to do, with this reporter's values filled in."""

    title: str
    diff: str = ""
    """Lines that start with `- `, `+ ` or two spaces."""
    requirements: tuple[str, ...] = ()
    """Once it has been run, the exact pins that were checked, with every package that must move."""
    steps: str | None = None
    """Shell commands to type."""
    cost: str = ""
    """The side effect, if there is one."""
    workaround: bool = False
    unsafe: str | None = None
    arm: int | None = None
    """Its number in the verification's plan. None if it is not run."""
    edits: tuple["ScriptEdit", ...] = ()
    """What it changes in the verification's script."""
    status: FixStatus = "not-run"
    detail: str = ""
    changes: tuple[str, ...] = ()
    """What its requirements installed, such as `transformers 4.51.0 → 4.50.3`."""
    scope: str = ""
    """Set when it was verified on another release than the reporter's, as `on 4.49.0; you have 4.47.1`."""
    rewrites: tuple["Rewrite", ...] = ()
    """How to make the same change in the user's own files."""


@dataclass(frozen=True)
class Trap:
    """Popular advice that does not work."""

    title: str
    why: str
    arm: int | None = None
    status: TrapStatus = "not-run"


@dataclass(frozen=True)
class Question:
    """What tells this cause from the alternatives."""

    ask: str
    means: str
    check: str | None = None


@dataclass(frozen=True)
class Verification:
    plan: "Plan | None"
    """None if nothing can be run, and then `no_repro` says why."""
    script: str = ""
    packages: tuple[str, ...] = ()
    proves: str = ""
    stand_in: str | None = None
    no_repro: str = ""
    last_pass: "Pass | None" = None
    result: "Result | None" = None
    """None until the plan has been given to a runner."""


@dataclass(frozen=True)
class Finding:
    id: str
    """An entry's id, or `<explainer>:<case>`."""
    title: str
    cause: str
    role: Role = "cause"
    """A cause stands alone. One explainer's alternatives are shown together. Context never sets the verdict."""
    location: Location | None = None
    evidence: tuple[str, ...] = ()
    fixes: tuple[Fix, ...] = ()
    """In the order to offer them."""
    verification: Verification | None = None
    """None where there is nothing to run."""
    general: bool = False
    """It names the kind of problem but not this instance, so any specific finding outranks it."""
    traps: tuple[Trap, ...] = ()
    question: Question | None = None
    against: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    """Addresses that triage vouches for, never something that a reporter wrote."""
    score: float = 0.84
    """Orders an entry's candidates from 0 to 1. It is not a probability."""

    @property
    def plan(self) -> "Plan | None":
        return self.verification.plan if self.verification else None

    @property
    def result(self) -> "Result | None":
        return self.verification.result if self.verification else None

    def with_result(self, result: "Result") -> "Finding":
        """With each fix's and trap's status, and any fix that failed last."""
        assert self.verification
        fixes = sorted((_tested(fix, result) for fix in self.fixes), key=lambda fix: fix.status == "failed")
        traps = (
            trap if trap.arm is None else replace(trap, status=result.trap(trap.arm).status) for trap in self.traps
        )
        verification = replace(self.verification, result=result)
        return replace(self, fixes=tuple(fixes), traps=tuple(traps), verification=verification)


def _tested(fix: Fix, result: "Result") -> Fix:
    if fix.arm is None:
        return fix
    outcome = result.fix(fix.arm)
    requirements = fix.requirements if outcome.pins is None else outcome.pins
    return replace(
        fix, status=outcome.status, detail=outcome.detail, changes=outcome.changes, requirements=requirements
    )


@dataclass(frozen=True)
class Answer:
    source: str
    report: Report
    versions: Mapping[str, "Versions"]
    matches: tuple[Finding, ...] = ()
    """One cause, or two or three alternatives."""
    fallbacks: tuple[tuple[Finding, ...], ...] = ()
    """What takes the place of `matches` if verification refutes them, best first."""
    context: tuple[Finding, ...] = ()
    considered: tuple["Candidate", ...] = ()
    notes: tuple[str, ...] = ()
    issue: str | None = None
    """The issue that the report came from, as `owner/repo#123`."""
    related: tuple["Related", ...] = ()
    """From the trackers' history: the same crash, or else up to three close ones."""
    assistance: "Assistance | None" = None
    api: "Api | None" = None

    @property
    def same_crash(self) -> "Related | None":
        return next((item for item in self.related if item.same), None)

    @property
    def failure(self) -> Failure | None:
        return self.report.failure

    @property
    def verdict(self) -> Verdict:
        if self.matches:
            return "known" if len(self.matches) == 1 else "ambiguous"
        return "unknown" if self.failure else "no-failure"

    @property
    def fingerprint(self) -> str | None:
        return self.failure.fingerprint if self.failure else None

    @property
    def location(self) -> Location | None:
        """The user's line that the best finding points to, or else the deepest one in the traceback."""
        if self.matches and self.matches[0].location:
            return self.matches[0].location
        frame = self.failure.own_frame if self.failure else None
        return Location.of(frame) if frame else None

    @property
    def plans(self) -> tuple["Plan", ...]:
        return tuple(match.plan for match in self.matches if match.plan)

    @property
    def missing(self) -> tuple[str, ...]:
        """Versions are asked for only if the frames do not give them and they could change the answer."""
        dated = any(versions.inferred or versions.installed for versions in self.versions.values())
        settled = not any(match.verification for match in self.matches) if self.matches else self._is_own_slip
        return tuple(key for key in self.report.missing if not (key == "versions" and (dated or settled)))

    @property
    def _is_own_slip(self) -> bool:
        """No library raised it, and it is not about a name or a call that a release could have changed."""
        failure = self.failure
        if failure is None or failure.type in ("ImportError", "AttributeError", "TypeError"):
            return False
        return bool(failure.frames) and failure.library_frame is None

"""What `repair` found, as plain values."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from triage.answer import Finding
from triage.fix.undo import write_with_undo

Outcome = Literal["healthy", "fixed", "partial", "stuck"]
Origin = Literal["check", "rehearsal", "model"]


@dataclass(frozen=True)
class Change:
    finding: Finding
    """Its one fix is the one that was made."""
    origin: Origin


@dataclass(frozen=True)
class Account:
    """What the last rehearsal did."""

    passed: bool
    sandboxed: bool
    seconds: float
    """Of all the rehearsals together."""
    steps: int = 0
    did: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()
    """Settings that need a GPU."""
    switched_off: tuple[str, ...] = ()


@dataclass(frozen=True)
class Repair:
    outcome: Outcome
    root: Path
    rehearsals: int
    account: Account
    changes: tuple[Change, ...] = ()
    left: tuple[Finding, ...] = ()
    """What still fails: one cause, or its alternatives."""
    advice: tuple[Finding, ...] = ()
    requirements: tuple[str, ...] = ()
    """The rehearsal passed only with these, which the user must install."""
    python: Path | None = None
    notes: tuple[str, ...] = ()
    diff: str = ""
    """A patch that `git apply` takes."""
    before: Mapping[str, bytes] = field(default_factory=dict, repr=False)
    after: Mapping[str, bytes] = field(default_factory=dict, repr=False)
    applied: bool = False

    @property
    def is_good(self) -> bool:
        return self.outcome in ("healthy", "fixed")

    @property
    def install(self) -> str | None:
        import shlex

        words = [str(self.python or "python"), "-m", "pip", "install", *self.requirements]
        return shlex.join(words) if self.requirements else None

    def apply(self) -> "Repair":
        """Write the diff, keeping a way to undo it. Raises TriageError if one of its files has changed."""
        if self.after:
            write_with_undo(self.root, self.before, self.after)
        return replace(self, applied=bool(self.after))

    def as_json(self) -> dict[str, Any]:
        from dataclasses import asdict

        from triage.render.json import finding_json, redacted

        findings = [
            *({**finding_json(item.finding), "state": "repaired", "origin": item.origin} for item in self.changes),
            *({**finding_json(finding), "state": "advice", "origin": "rehearsal"} for finding in self.advice),
            *({**finding_json(finding), "state": "left", "origin": "rehearsal"} for finding in self.left),
        ]
        account = {name: list(item) if isinstance(item, tuple) else item for name, item in asdict(self.account).items()}
        document: dict[str, Any] = redacted(
            {
                **{"schema": 1, "outcome": self.outcome, "rehearsals": self.rehearsals, "diff": self.diff},
                **{"applied": self.applied, "findings": findings, "rehearsal": account},
                **{"requirements": list(self.requirements), "notes": list(self.notes)},
            }
        )
        return document

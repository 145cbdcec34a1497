"""What a runner found."""

import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator

from triage.answer import FixStatus, TrapStatus
from triage.kb.schema import Frozen
from triage.redaction import redact

# A reason may quote the runner's paths or an installer's error, and may end in a public comment.
Detail = Annotated[str, AfterValidator(redact)]


class NotRun(Exception):
    """Something kept a repro from running. That is never evidence for or against an entry."""


class NoGpu(NotRun):
    pass


class UnusableGpu(NoGpu):
    """There is one, but torch can't compute on it: the driver is too old, say, or the build is for CPUs."""


class FixOutcome(Frozen):
    status: FixStatus
    detail: Detail = ""
    changes: tuple[str, ...] = ()
    """What a change of requirements installed, such as `transformers 4.51.0 → 4.50.3`."""
    pins: tuple[str, ...] | None = None
    """Its requirements as they were resolved, with every package that must move. None if they were not resolved."""
    output: str = ""
    """The end of what it printed, unless it was verified."""


class TrapOutcome(Frozen):
    status: TrapStatus
    detail: Detail = ""
    output: str = ""


class Result(Frozen):
    format: Literal[1] = 1
    entry: str
    status: Literal["reproduced", "passed", "not-reproduced", "not-run"]
    """Of the unchanged repro. `passed` means that it did not fail at all."""
    detail: Detail = ""
    no_gpu: bool = False
    """It was not run because no usable GPU was there."""
    output: str = ""
    versions: dict[str, str] = {}
    deciding: tuple[str, ...] = ()
    """The packages whose release decides whether the bug is there."""
    substitutions: tuple[str, ...] = ()
    on_reported_versions: bool = False
    device: str | None = None
    isolation: Literal["bubblewrap", "process"] | None = None
    date: datetime.date | None = None
    cached: bool = False
    fixes: dict[int, FixOutcome] = {}
    """By position in the entry."""
    traps: dict[int, TrapOutcome] = {}

    @property
    def refutes(self) -> bool:
        """The bug is absent from the reporter's own versions."""
        return self.status == "passed" and self.on_reported_versions

    def fix(self, number: int) -> FixOutcome:
        if self.status in ("passed", "not-reproduced"):
            return FixOutcome(status="not-reproduced", detail=self.detail)
        return self.fixes.get(number) or FixOutcome(status="not-run", detail=self.detail)

    def trap(self, number: int) -> TrapOutcome:
        return self.traps.get(number) or TrapOutcome(status="not-run")

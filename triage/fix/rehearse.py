"""One rehearsal: the user's command, run on a copy of their project with the rehearsal module loaded."""

import os
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from triage.answer import Answer, Finding
from triage.errors import TriageError
from triage.fix import sandbox
from triage.fix.frames import Places
from triage.fix.scratch import Scratch
from triage.pipeline import Pipeline
from triage.report import Failure, Report
from triage.workspace import Workspace
from triage.workspace.job import PROBE, run_job
from triage.workspace.observed import Alert, Observed

MODULE = Path(__file__).parent / "rehearsal"
Mode = Literal["real-weights", "all-rows", "cpu-for-cuda"]
_STAGES = ("backward", "trained")
_ADVICE = ("eos-token-missing", "padding-in-labels", "gpu-unused", "data-parallel-by-accident")
"""Warnings about what may well be meant. They are shown, and never edited away."""
_VARYING = re.compile(r"0x[0-9a-f]+|/tmp\w{8}|ipykernel_\d+|\d+")


@dataclass(frozen=True)
class Setup:
    """How much is real in a rehearsal."""

    modes: frozenset[Mode] = frozenset()
    writable: frozenset[Path] = frozenset()
    """Folders outside the project that the job writes to. It gets stand-ins for them."""
    overlay: Path | None = None
    """Packages that go before the user's own."""
    disregarded: frozenset[str] = frozenset()
    """Warnings that shrinking may have caused."""


@dataclass(frozen=True)
class Rehearsal:
    root: Path
    setup: Setup
    status: int
    timed_out: bool
    seconds: float
    report: Report
    workspace: Workspace
    """Its paths are relative to the project, and a notebook's are those of `Places`."""
    pipeline: Pipeline = field(repr=False)

    @property
    def observed(self) -> Observed:
        return self.workspace.observed or Observed()

    def records(self, kind: str) -> list[Mapping[str, Any]]:
        return self.observed.records(kind)

    @property
    def failure(self) -> Failure | None:
        return self.report.failure

    @property
    def warnings(self) -> list[Alert]:
        muted = (*_ADVICE, *self.setup.disregarded, *self.pipeline.settings.muted)
        return [alert for alert in self.observed.warnings if not alert.precedes_crash and alert.name not in muted]

    @property
    def crashed(self) -> bool:
        return bool(self.status or self.failure or self.timed_out)

    @property
    def passed(self) -> bool:
        return not self.crashed and not self.warnings

    @property
    def progress(self) -> int:
        """How far it came: to a backward pass, to the end of training, to its own end."""
        reached = {record["name"] for record in self.records("stage")}
        return sum(stage in reached for stage in _STAGES) if self.crashed else len(_STAGES) + 1

    @property
    def signature(self) -> tuple[str, ...]:
        """The same for one fault, though an edit has moved its line or a batch has other sizes."""
        if self.failure:
            last = self.failure.frames[-1] if self.failure.frames else None
            functions = (frame.function for frame in self.failure.frames if frame.package is None)
            return (
                self.failure.type,
                _VARYING.sub("", self.failure.message[:300]),
                *functions,
                last.function if last else "",
            )
        return (str(self.status), *(alert.name for alert in self.warnings[:1]))

    @cached_property
    def answer(self) -> Answer:
        observed = self.observed
        if not self.crashed:  # The first warning is taken for the cause.
            observed = replace(observed, warnings=tuple(self.warnings))
        source = self.workspace.command[0]
        return self.pipeline.diagnose(self.report, source, workspace=replace(self.workspace, observed=observed))

    def advice(self) -> list[Finding]:
        kept = tuple(alert for alert in self.observed.warnings if alert.name in _ADVICE)
        if not kept or self.crashed:
            return []
        workspace = replace(self.workspace, observed=replace(self.observed, warnings=kept))
        answer = self.pipeline.diagnose(Report(None), self.workspace.command[0], workspace=workspace)
        return [replace(finding, role="context") for finding in (*answer.matches, *answer.context)]


@dataclass
class Stage:
    """Where one project's rehearsals take place."""

    command: Sequence[str]
    root: Path
    scratch: Scratch
    pipeline: Pipeline
    is_sandboxed: bool
    deadline: float
    """A `time.monotonic()`."""
    count: int = 0

    def rehearse(self, contents: Mapping[str, bytes], setup: Setup) -> Rehearsal:
        """With those files replaced."""
        start, copy = time.monotonic(), self.scratch.fresh_copy(self.root, contents)
        seen_at = self.root if self.is_sandboxed else copy
        command, wrapper = list(self.command), []
        if self.is_sandboxed:
            wrapper = sandbox.bubblewrap(self.scratch, self.root, setup.writable, [PROBE.resolve(), MODULE.resolve()])
        else:
            self.scratch.link_neighbours(self.root)
            command = [_moved(word, self.root, copy) for word in command]
        self.count += 1
        job = run_job(
            command,
            cwd=copy,
            variables=self._variables(seen_at, setup),
            wrapper=wrapper,
            timeout=max(self.deadline - time.monotonic(), 0),
            extra=MODULE,
            scratch=self.scratch.work,
        )
        if job.status and job.output.startswith(b"bwrap: "):
            raise TriageError(job.output.decode(errors="replace").strip()[:300])
        seconds = time.monotonic() - start
        report, workspace = Places(seen_at, copy, job).resolved()
        return Rehearsal(self.root, setup, job.status, job.timed_out, seconds, report, workspace, self.pipeline)

    def _variables(self, seen_at: Path, setup: Setup) -> dict[str, str]:
        own = {"ROOT": seen_at, "HOST": self.scratch.host, "KEPT": self.scratch.kept, "MODES": " ".join(setup.modes)}
        paths = [str(setup.overlay or ""), *os.environ.get("PYTHONPATH", "").split(os.pathsep)]
        return {
            **sandbox.variables(self.scratch),
            **{f"TRIAGE_REHEARSAL_{name}": str(value) for name, value in own.items()},
            "PYTHONPATH": os.pathsep.join(_moved(path, self.root, seen_at) for path in paths if path),
            "PWD": str(seen_at),
            **({"HF_HUB_OFFLINE": "1"} if self.pipeline.settings.offline else {}),
        }


def _moved(word: str, root: Path, copy: Path) -> str:
    return re.sub(rf"(?<![^=]){re.escape(str(root))}(?=/|$)", lambda _: str(copy), word)

"""What a run shows about a repro, a fix or a trap."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

from triage.kb.conditions import facts_of, plain, search, wording
from triage.kb.evidence import weigh
from triage.kb.schema import Entry, EntryTrap
from triage.report import read_text
from triage.verify.result import FixOutcome, TrapOutcome
from triage.verify.runs import Run

_OUTPUT_SHOWN = 4000


def judge_repro(
    entry: Entry, script: str, run: Run, versions: Mapping[str, str]
) -> tuple[Literal["reproduced", "passed", "not-reproduced", "not-run"], str]:
    """The unchanged repro must fail so that a report of it, script and output, would be answered with this entry.

    That of a silent failure must run to its end, and then fail its `check()` in the way that the entry says.
    """
    if run.stopped:
        return "not-run", f"The repro {run.stopped}."
    if run.stage == "complete":
        return "passed", "The unchanged repro ran without failing."
    report = read_text(run.output)
    fails = next((repro.fails for repro in entry.repros if entry.scripts[repro.script] == script), None)
    if fails:
        message = plain(report.failure.message) if run.stage == "check" and report.failure else ""
        if message and search([fails], [message.encode()]) is not None:
            return "reproduced", f"It ran without an error, but {message}."
    elif run.stage == "script" and report.failure:
        known = {name: (version,) for name, version in versions.items()}
        if weigh(entry, facts_of(replace(report, text=f"{script}\n{report.text}"), known)).fits:
            return "reproduced", wording(report.failure)
    return "not-reproduced", f"The repro ended in another way: {_ending(run)}"


def judge_fix(run: Run) -> FixOutcome:
    if run.stopped:
        return FixOutcome(status="not-run", detail=f"The fixed repro {run.stopped}.", output=tail(run))
    if run.stage == "complete":
        return FixOutcome(status="verified")
    return FixOutcome(status="failed", detail=_ending(run), output=tail(run))


def judge_trap(trap: EntryTrap, run: Run) -> TrapOutcome:
    """A trap counts only when it fails in the way that the entry says, so a typo in it proves nothing."""
    if run.stopped:
        return TrapOutcome(status="not-run", detail=f"The trap {run.stopped}.")
    failure = None if run.stage == "complete" else read_text(run.output).failure
    errors = [plain(f"{error.type}: {error.message}").encode() for error in failure.errors] if failure else []
    if trap.fails and search([trap.fails], errors) is not None:
        return TrapOutcome(status="confirmed", detail=_ending(run))
    return TrapOutcome(status="unconfirmed", detail=_ending(run), output=tail(run))


def tail(run: Run) -> str:
    return run.output[-_OUTPUT_SHOWN:]


def _ending(run: Run) -> str:
    if run.stage == "complete":
        return "it ran and passed its checks"
    failure = read_text(run.output).failure
    return wording(failure) if failure else "it exited before check() completed"

"""Saying what a rehearsal did, and what it ended with."""

from dataclasses import replace

from triage.answer import Finding, Location
from triage.fix.frames import source_path
from triage.fix.rehearse import Rehearsal
from triage.fix.result import Account
from triage.quoting import quoted
from triage.rewrite.project import Project


def account_of(rehearsal: Rehearsal, is_sandboxed: bool, seconds: float) -> Account:
    def listed(kind: str, key: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(str(record[key]) for record in rehearsal.records(kind)))

    steps, stages = max((record["number"] for record in rehearsal.records("step")), default=0), listed("stage", "name")
    did = [f"built {quoted(name)} small, with random weights" for name in listed("shrunk", "name")]
    did += ["used the real weights"] * ("real-weights" in rehearsal.setup.modes and bool(rehearsal.records("model")))
    did += ["trimmed the data"] * bool(rehearsal.records("trimmed") or rehearsal.records("short-loader"))
    did += [f"cut the batch size to {rows}" for rows in listed("batch-size", "rows")[:1]]
    did += [f"ran {steps} optimizer step{'s' * (steps != 1)}"] * bool(steps)
    did += ["evaluated"] * ("evaluated" in stages)
    did += ["generated a few tokens"] * bool(rehearsal.records("generated"))
    did += ["ran the command to its end"] * (not rehearsal.crashed and not rehearsal.records("left-loop"))
    left_out, switched_off = listed("left-out", "what"), listed("switched-off", "what")
    return Account(rehearsal.passed, is_sandboxed, round(seconds, 1), steps, tuple(did), left_out, switched_off)


def limits_of(rehearsal: Rehearsal) -> list[str]:
    """What a rehearsal that passed has not shown."""
    empty = dict.fromkeys(record["name"] for record in rehearsal.records("shrunk") if record.get("empty"))
    notes = [f"{quoted(name)} has a config but no weights here. The real run needs them." for name in empty]
    if rehearsal.records("left-loop"):
        notes.append("The training loop could not be cut short and was stopped, so the code after it has not run.")
    if not rehearsal.crashed and not rehearsal.records("step"):
        notes.append("No optimizer step was seen, so the rehearsal shows only that the command ends well.")
    return notes


def left_by(rehearsal: Rehearsal, project: Project) -> list[Finding]:
    """The explanation of a failure, or else the failure itself."""
    answer, failure = rehearsal.answer, rehearsal.failure
    findings = [replace(match, location=match.location or answer.location) for match in answer.matches]
    if failure and not findings:
        cause = f"triage has no explanation for {quoted(f'{failure.type}: {failure.message}', 400)}."
        findings = [Finding("fix:unexplained", f"The command fails with {quoted(failure.type)}", cause)]
        findings = [replace(findings[0], location=answer.location)]
    elif not findings:
        last = " ".join(rehearsal.report.text.strip().split("\n")[-3:])
        title = f"The command exits with status {rehearsal.status}"
        findings = [Finding("fix:unexplained", title, f"It printed no traceback. Its output ends: {quoted(last, 400)}")]
    return [replace(finding, location=located(finding.location, project)) for finding in findings]


def cannot_judge(rehearsal: Rehearsal, why: str, project: Project) -> Finding:
    failure = rehearsal.failure
    frame = failure.own_frame if failure else None
    ending = f" It ended with {quoted(f'{failure.type}: {failure.message}', 300)}." if failure else ""
    location = located(Location.of(frame), project) if frame else None
    return Finding("fix:cannot-judge", "The rehearsal can't judge this", f"{why}{ending}", location=location)


def located(location: Location | None, project: Project) -> Location | None:
    """A line of a notebook's script, as the cell and the line in it."""
    document = project.document(source_path(location.path)) if location else None
    if not (location and location.line and document and document.path != location.path):
        return location
    cell, line = document.place(document.line_starts[min(location.line, len(document.line_starts)) - 1])
    return replace(location, path=document.path, cell=cell, line=line)

"""The part of an answer about fixes, traps and what was run."""

import shlex
from collections.abc import Iterator, Mapping

from triage.answer import Finding, Fix, Trap, Verification
from triage.quoting import quoted
from triage.render.blocks import Block, CodeBlock, Links, Paragraph, paragraph

_MOST_CHANGES = 6
_UNTESTED = "This fix has not been tested."


def offered_fixes(finding: Finding, verified_only: bool) -> list[Fix]:
    allowed = ("verified",) if verified_only else ("verified", "not-run", "not-reproduced")
    return [fix for fix in finding.fixes if fix.status in allowed]


def fix_label(fix: Fix, label: str) -> str:
    """That a fix was not run is said once, by `checked`."""
    status = {"verified": f"verified {fix.scope}".strip(), "not-reproduced": "not reproduced"}.get(fix.status)
    marks = [mark for mark in ("workaround" if fix.workaround else None, status) if mark]
    return f"{label} ({', '.join(marks)}):" if marks else f"{label}:"


def fix_blocks(fix: Fix, label: str) -> Iterator[Block]:
    # The diff of a repro is not of the reporter's own lines.
    title = sentence(fix.title) + (" For example:" if fix.diff and fix.edits and not fix.requirements else "")
    yield paragraph(fix_label(fix, label), title, "good" if fix.status == "verified" else "plain")
    if fix.requirements:
        yield CodeBlock(shlex.join(["pip", "install", *fix.requirements]), "sh")
    if fix.diff:
        yield CodeBlock(fix.diff, "diff")
    if fix.steps:
        yield CodeBlock(fix.steps.strip(), "sh")
    if fix.cost not in ("", "None."):
        yield paragraph("Side effect:", fix.cost)
    if fix.unsafe:
        yield paragraph("Security:", fix.unsafe, "warning")


def trap_blocks(finding: Finding) -> list[Block]:
    """A trap that was run and did not fail as predicted is left out."""
    return [
        paragraph(trap_label(trap), f"{sentence(trap.title)} {trap.why}", "warning")
        for trap in finding.traps
        if trap.status != "unconfirmed"
    ]


def trap_label(trap: Trap) -> str:
    return "Does not work (tested):" if trap.status == "confirmed" else "Does not work:"


def context_blocks(finding: Finding) -> Iterator[Block]:
    yield paragraph(f"{finding.title.rstrip('.')}:", finding.cause)
    yield from (block for fix in finding.fixes[:1] for block in fix_blocks(fix, "Try"))
    if finding.sources:
        yield Links("See:", finding.sources)


def checked(finding: Finding, first: Fix | None) -> Iterator[Paragraph]:
    """What ran, on which versions and device, or why nothing did. Nothing for a finding with nothing to run."""
    verification, result = finding.verification, finding.result
    if verification is None:
        return
    subject = "a stand-in" if verification.stand_in else "a small script"
    if verification.no_repro:
        yield paragraph("Not run:", verification.no_repro, "warning")
    elif result is None or result.status == "not-run":
        # A recorded pass covers the entry's edits, and says nothing about steps.
        record = _UNTESTED if first and first.arm is None else _last_pass(verification, subject)
        yield paragraph("Not run:", f"{result.detail if result else ''} {record}", "warning")
    else:
        ran = setting(result.versions, result.device) + (f"; cached from {result.date}" if result.cached else "")
        if result.status != "reproduced":
            yield paragraph("Not reproduced:", f"In {subject} ({ran}): {quoted(result.detail)}", "warning")
        elif first and first.status == "verified":
            yield paragraph(
                "Checked:", f"Reproduced in {subject} ({ran}). With the fix, {sentence(verification.proves)}"
            )
        else:
            outcome = "This fix was not run." if first else "No fix passed."
            yield paragraph("Checked:", f"Reproduced in {subject} ({ran}). {outcome}")


def proof(finding: Finding) -> Iterator[Block]:
    result = finding.result
    if finding.verification and finding.verification.stand_in:
        yield paragraph("Stand-in:", finding.verification.stand_in, "quiet")
    for fix in finding.fixes:
        if fix.status == "failed":
            yield paragraph("Failed, so not offered:", f"{sentence(fix.title)} {quoted(fix.detail)}", "warning")
        elif fix.changes:
            more = len(fix.changes) - _MOST_CHANGES
            moved = ", ".join(fix.changes[:_MOST_CHANGES]) + (f" and {more} more" if more > 0 else "")
            yield paragraph("Packages changed:", f"{sentence(fix.title)} {moved}.", "quiet")
        elif result and result.status == "reproduced" and fix.status == "not-run" and fix.detail:
            yield paragraph("Not run:", f"{sentence(fix.title)} {fix.detail}", "quiet")
    if result and result.substitutions:
        yield paragraph("Substituted:", "; ".join(result.substitutions) + ".", "quiet")
    if result and result.isolation == "process":
        text = "Bubblewrap was not available, so the repro had scrubbed variables and limits, but no sandbox."
        yield paragraph("Weaker isolation:", text, "warning")
    yield paragraph("Finding:", quoted(finding.id), "quiet")


def sentence(text: str) -> str:
    return text.rstrip(".") + "."


def _last_pass(verification: Verification, subject: str) -> str:
    last = verification.last_pass
    if last is None:
        return _UNTESTED
    return f"It last passed in {subject} on {last.date} ({setting(last.versions, last.device)})."


def setting(versions: Mapping[str, str], device: str | None) -> str:
    return ", ".join([*(f"{name} {version}" for name, version in versions.items()), *([device] if device else [])])

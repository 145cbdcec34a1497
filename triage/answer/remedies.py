"""The part of an answer about fixes, traps and what was run."""

import shlex
from collections.abc import Iterator, Mapping

from triage.answer.blocks import Block, Code, Paragraph, paragraph, quoted
from triage.answer.model import Match, OfferedFix

_MOST_CHANGES = 6


def offered_fixes(match: Match, verified_only: bool) -> list[OfferedFix]:
    allowed = ("verified",) if verified_only else ("verified", "not-run", "not-reproduced")
    return [offered for offered in match.fixes if offered.status in allowed]


def fix_blocks(match: Match, offered: OfferedFix, label: str) -> Iterator[Block]:
    fix = offered.fix
    verified = offered.status == "verified"
    marks = [*(["workaround"] if fix.workaround else []), offered.status.replace("-", " ")]
    yield paragraph(f"{label} ({', '.join(marks)}):", _sentence(offered.title), "good" if verified else "plain")
    if fix.requirements:
        yield Code(shlex.join(["pip", "install", *fix.requirements]), "sh")
    if offered.diff:
        yield Code(offered.diff, "diff")
    if fix.steps:
        yield Code(fix.steps.strip(), "sh")
    yield paragraph("Cost:", match.candidate.say(fix.cost))
    if fix.unsafe:
        yield paragraph("Security:", fix.unsafe, "warning")


def trap_blocks(match: Match) -> list[Block]:
    """A trap that was run and did not fail as foretold is not warned of."""
    say = match.candidate.say
    return [
        paragraph(
            "Avoid (tried):" if warned.outcome.status == "confirmed" else "Avoid:",
            f"{_sentence(say(warned.trap.title))} {say(warned.trap.why)}",
            "warning",
        )
        for warned in match.traps
        if warned.outcome.status != "unconfirmed"
    ]


def checked(match: Match, first: OfferedFix | None) -> Paragraph:
    """What ran, on which versions and device, or why nothing did."""
    repro, result = match.advice.repro, match.result
    if repro is None:
        return paragraph("Not run:", match.candidate.entry.no_repro or "", "warning")
    subject = "a stand-in" if repro.stand_in else "a small script"
    if result is None:
        return paragraph("Not yet checked:", f"The fix has not been run here. {_last_pass(match, subject)}", "warning")
    if result.status == "not-run":
        return paragraph("Not run:", f"{result.detail} {_last_pass(match, subject)}", "warning")
    setting = _setting(result.versions, result.device) + (f"; cached from {result.date}" if result.cached else "")
    if result.status != "reproduced":
        return paragraph("Not reproduced:", f"In {subject} ({setting}): {quoted(result.detail)}", "warning")
    if first and first.status == "verified":
        outcome = f"With the fix, {_sentence(repro.proves)}"
    else:
        outcome = "This fix was not run." if first else "No fix passed."
    return paragraph("Checked:", f"Reproduced in {subject} ({setting}). {outcome} Your own script was not run.")


def proof(match: Match) -> Iterator[Block]:
    repro, result = match.advice.repro, match.result
    if repro and repro.stand_in:
        yield paragraph("Stand-in:", repro.stand_in, "quiet")
    for offered in match.fixes:
        outcome = offered.outcome
        if offered.status == "failed":
            yield paragraph(
                "Failed, so not offered:", f"{_sentence(offered.title)} {quoted(outcome.detail)}", "warning"
            )
        elif outcome.changes:
            more = len(outcome.changes) - _MOST_CHANGES
            moved = ", ".join(outcome.changes[:_MOST_CHANGES]) + (f" and {more} more" if more > 0 else "")
            yield paragraph("Packages changed:", f"{_sentence(offered.title)} {moved}.", "quiet")
        elif result and result.status == "reproduced" and offered.status == "not-run" and outcome.detail:
            yield paragraph("Not run:", f"{_sentence(offered.title)} {outcome.detail}", "quiet")
    if result and result.substitutions:
        yield paragraph("Substituted:", "; ".join(result.substitutions) + ".", "quiet")
    if result and result.isolation == "process":
        text = "Bubblewrap was not available, so the repro had scrubbed variables and limits, but no sandbox."
        yield paragraph("Weaker isolation:", text, "warning")
    yield paragraph("Entry:", f"`{match.id}`", "quiet")


def _last_pass(match: Match, subject: str) -> str:
    last = match.last_pass
    if last is None:
        return "This repro has no recorded pass."
    return f"It last passed in {subject} on {last.date} ({_setting(last.versions, last.device)})."


def _setting(versions: Mapping[str, str], device: str | None) -> str:
    return ", ".join([*(f"{name} {version}" for name, version in versions.items()), *([device] if device else [])])


def _sentence(text: str) -> str:
    return text.rstrip(".") + "."

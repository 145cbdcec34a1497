"""A repair for a terminal: each change with its reason, the one diff, and what the rehearsal did."""

from collections.abc import Iterator

from triage.answer import Finding
from triage.fix.result import Change, Repair
from triage.quoting import in_words
from triage.redaction import redact
from triage.render.blocks import BLANK, Block, CodeBlock, Excerpt, heading, paragraph
from triage.render.brief import finding_blocks
from triage.render.fixes import sentence
from triage.rewrite.diffs import unified
from triage.rewrite.documents import Document

_VERDICTS = {
    "healthy": "The command passed its rehearsal unchanged.",
    "fixed": "The command passed its rehearsal with this diff.",
    "partial": "The diff removes some problems, and the last one above is left.",
    "stuck": "No edit helped.",
}


def blocks(repair: Repair) -> Iterator[Block | Excerpt]:
    for number, change in enumerate(repair.changes, 1):
        yield from _change(number, change)
    if repair.after:
        yield from (BLANK, CodeBlock(redact(_readable_diff(repair)).rstrip("\n"), "diff"), BLANK)
    for finding in repair.advice:
        yield from (paragraph(f"Advice: {sentence(finding.title)}", finding.cause, "warning"), BLANK)
    for finding in repair.left:
        yield from _left(finding)
    yield from _account(repair)


def _change(number: int, change: Change) -> Iterator[Block]:
    finding, place = change.finding, change.finding.location
    cell = f", cell {place.cell}" if place and place.cell else f":{place.line}" if place and place.line else ""
    where = f"`{place.path}{cell}`" if place and change.origin == "check" else f"`{place.path}`" if place else ""
    yield paragraph(f"{number}. {sentence(finding.title)}", where)
    yield paragraph("", finding.cause, "quiet")
    for fix in finding.fixes:
        yield paragraph("Change:", sentence(fix.title.rstrip("?")), "warning" if change.origin == "model" else "good")
        yield from [paragraph("Side effect:", fix.cost)] if fix.cost else []


def _readable_diff(repair: Repair) -> str:
    """A notebook's cells are shown as code, and not as its JSON."""
    if not any(path.endswith(".ipynb") for path in repair.after):
        return repair.diff

    def text(path: str, data: bytes) -> str:
        return Document(path, data.decode(errors="replace")).text

    return "".join(unified(p, text(p, repair.before[p]), text(p, data)) for p, data in sorted(repair.after.items()))


def _left(finding: Finding) -> Iterator[Block | Excerpt]:
    yield heading(f"Left: {finding.title}", finding.id)
    yield from [Excerpt(finding.location)] if finding.location else []
    yield from finding_blocks(finding)
    yield BLANK


def _account(repair: Repair) -> Iterator[Block]:
    account, count = repair.account, f"{repair.rehearsals} rehearsal{'s' * (repair.rehearsals != 1)}"
    did = f" The last one {in_words(account.did)}." if account.did else ""
    place = "in a sandbox" if account.sandboxed else "without a sandbox"
    yield paragraph("Rehearsal:", f"{count} {place}, {account.seconds:.0f} s.{did}")
    if account.left_out:
        yield paragraph("Not tested, since there is no GPU here:", f"{in_words(account.left_out)}.", "warning")
    if account.switched_off:
        yield paragraph("Switched off:", f"{in_words(account.switched_off)}.", "quiet")
    yield from (paragraph("Note:", note, "quiet") for note in repair.notes)
    verdict = _VERDICTS[repair.outcome]
    if repair.install:
        verdict = f"The command {'passed' if account.passed else 'got further'} with other packages. Install them:"
    elif repair.left and repair.left[-1].id == "fix:cannot-judge":
        verdict = "The rehearsal could not judge the command."
    elif repair.is_good and account.left_out:
        verdict += " The real run needs a GPU, for the settings that were not tested."
    yield paragraph(f"{repair.outcome.capitalize()}:", verdict, "good" if repair.is_good else "warning")
    yield from [CodeBlock(repair.install, "sh")] if repair.install else []

"""The answer for a terminal, to be read at a glance: what is wrong, where, the best fix, and what was checked."""

from collections.abc import Iterator

from triage.answer import Answer, Finding
from triage.render import facts, related
from triage.render.blocks import BLANK, Block, CodeBlock, Excerpt, heading, paragraph
from triage.render.fixes import checked, context_blocks, fix_blocks, fix_label, offered_fixes, sentence, trap_label
from triage.render.model import model_blocks
from triage.render.view import ambiguity, view_of

_MOST_ALTERNATIVES = 2
_MOST_CONTEXT = 3


def brief_of(answer: Answer) -> list[Block | Excerpt]:
    if answer.failure is None and not answer.matches:
        return list(view_of(answer).lead)
    body = {"known": _known, "ambiguous": _ambiguous}.get(answer.verdict, _unknown)
    return [*body(answer), *facts.notes(answer)]


def leaves_out_much(answer: Answer) -> bool:
    return any(len(match.fixes) > 1 or match.traps or match.sources for match in answer.matches)


def _known(answer: Answer) -> Iterator[Block | Excerpt]:
    [match] = answer.matches
    yield heading(match.title, match.id)
    yield from _where(answer)
    yield from finding_blocks(match)
    yield from _context(answer)
    if answer.same_crash:
        yield from related.history_blocks(answer)
    yield from model_blocks(answer)
    yield from facts.warnings(answer)
    if match.general:
        yield from facts.requests(answer)


def finding_blocks(finding: Finding) -> Iterator[Block]:
    """The cause and the best fix in full, then a line for each other fix and for the first trap."""
    fixes = offered_fixes(finding, verified_only=False)
    yield paragraph("", finding.cause)
    for fix in fixes[:1]:
        yield BLANK
        yield from fix_blocks(fix, "Fix")
    yield from checked(finding, fixes[0] if fixes else None)
    for fix in fixes[1 : 1 + _MOST_ALTERNATIVES]:
        command = fix.steps.strip() if fix.steps and "\n" not in fix.steps.strip() and "`" not in fix.steps else ""
        risk = f" Security: {fix.unsafe}" if fix.unsafe else ""
        yield paragraph(fix_label(fix, "Or"), sentence(fix.title) + (f" `{command}`" if command else "") + risk)
    for trap in [trap for trap in finding.traps if trap.status != "unconfirmed"][:1]:
        yield paragraph(trap_label(trap), sentence(trap.title), "warning")


def question_blocks(answer: Answer, finding: Finding | None = None) -> Iterator[Block]:
    """What tells the causes apart. It stands above them if they share one check, and else in each `finding`'s block."""
    questions = [match.question for match in answer.matches if match.question]
    is_shared = len({question.check for question in questions if question.check}) <= 1
    asked = ([] if finding else questions) if is_shared else [finding.question] if finding and finding.question else []
    yield from (paragraph("", question.ask) for question in asked[:1])
    yield from dict.fromkeys(CodeBlock(question.check.strip(), "python") for question in asked if question.check)
    if finding and finding.question:
        yield paragraph("", finding.question.means)


def _ambiguous(answer: Answer) -> Iterator[Block | Excerpt]:
    yield heading(ambiguity(answer))
    yield from _where(answer)
    yield from question_blocks(answer)
    for number, match in enumerate(answer.matches, 1):
        best = offered_fixes(match, verified_only=False)[:1]
        yield BLANK
        yield heading(f"{number}. {match.title}", match.id)
        yield from question_blocks(answer, match) if match.question else [paragraph("", match.cause)]
        yield from (block for fix in best for block in fix_blocks(fix, "Fix"))
        yield from checked(match, best[0] if best else None)
    yield from _context(answer)
    yield from model_blocks(answer)
    yield from facts.warnings(answer)


def _unknown(answer: Answer) -> Iterator[Block | Excerpt]:
    assert answer.failure
    yield heading("No known cause matches this crash")
    if location := answer.location:
        yield Excerpt(location)
    yield from facts.error(answer.failure)
    yield from facts.raised_in(answer.failure)
    yield from (block for finding in answer.context for block in context_blocks(finding))
    yield from related.history_blocks(answer)
    yield from model_blocks(answer)
    yield from facts.context(answer)
    yield from facts.requests(answer)


def _context(answer: Answer) -> Iterator[Block]:
    return (next(context_blocks(finding)) for finding in answer.context[:_MOST_CONTEXT])


def _where(answer: Answer) -> Iterator[Block | Excerpt]:
    error = facts.error_line(answer.failure).partition("\n")[0] if answer.failure else ""
    if answer.location or error:
        yield Excerpt(answer.location, error)

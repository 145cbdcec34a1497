"""The answer for a terminal under `--verbose`: the short answer's layout, with nothing left out."""

from collections.abc import Iterator

from triage.answer import Answer, Finding
from triage.render import facts, related
from triage.render.blocks import BLANK, Block, Excerpt, Links, heading, paragraph
from triage.render.brief import question_blocks
from triage.render.fixes import checked, context_blocks, fix_blocks, offered_fixes, proof, trap_blocks
from triage.render.model import model_blocks
from triage.render.view import ambiguity


def detailed_of(answer: Answer) -> Iterator[Block | Excerpt]:
    """For an answer with findings. Without any, the short answer is already whole."""
    first, *others = answer.matches
    yield heading(ambiguity(answer)) if others else heading(first.title, first.id)
    if answer.location:
        yield Excerpt(answer.location)
    if answer.failure:
        yield from facts.error(answer.failure)
        yield from facts.raised_in(answer.failure)
    if others:
        yield from question_blocks(answer)
    for number, match in enumerate(answer.matches, 1):
        if others:
            yield from (BLANK, heading(f"{number}. {match.title}", match.id))
            yield from question_blocks(answer, match)
        yield from _finding(match)
    yield BLANK
    yield from (block for finding in answer.context for block in context_blocks(finding))
    yield from related.history_blocks(answer)
    yield from model_blocks(answer)
    yield from facts.context(answer)
    yield from facts.requests(answer)
    yield from facts.notes(answer)
    if sources := tuple(dict.fromkeys(url for match in answer.matches for url in match.sources)):
        yield Links("Sources:", sources)


def _finding(finding: Finding) -> Iterator[Block]:
    fixes = offered_fixes(finding, verified_only=False)
    yield paragraph("", finding.cause)
    for fix in fixes[:1]:
        yield from (BLANK, *fix_blocks(fix, "Fix"))
    yield from checked(finding, fixes[0] if fixes else None)
    for fix in fixes[1:]:
        yield from (BLANK, *fix_blocks(fix, "Or"))
    yield from trap_blocks(finding)
    yield from proof(finding)

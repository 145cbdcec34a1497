"""What an answer says, in full, in the order that comments and messages say it."""

from collections.abc import Iterator

from triage.answer import Answer, Finding
from triage.render import facts, related
from triage.render.blocks import Block, CodeBlock, Links, View, paragraph
from triage.render.fixes import checked, context_blocks, fix_blocks, offered_fixes, proof, sentence, trap_blocks
from triage.render.model import model_blocks


def view_of(answer: Answer, verified_only: bool = False) -> View:
    """With `verified_only`, fixes that were not run are left out, as failed ones always are."""
    failure = answer.failure
    requests, notes = list(facts.requests(answer)), list(facts.notes(answer))
    context = [block for finding in answer.context for block in context_blocks(finding)]
    if not answer.matches:
        if failure is None:
            nothing = paragraph("No crash found.", "There is no traceback or fatal error here.")
            return View((nothing, *context, *model_blocks(answer), *requests, *notes))
        return View(
            (
                paragraph("No known cause matches this crash."),
                *facts.error(failure),
                *([facts.own_code(answer.location, failure)] if answer.location else ()),
                *facts.raised_in(failure),
                *context,
                *related.history_blocks(answer),
                *model_blocks(answer),
                *facts.context(answer),
                *requests,
                *notes,
            )
        )
    if answer.verdict == "known":
        lead, folded = _known(answer.matches[0], verified_only)
    else:
        lead, folded = _ambiguous(answer, verified_only)
    # A question is followed at once by its choices.
    after = 1 if answer.verdict == "known" else len(lead)
    lead[after:after] = facts.place(answer)
    lead += model_blocks(answer)
    (lead if answer.same_crash else folded).extend(related.history_blocks(answer))
    sources = tuple(dict.fromkeys(url for match in answer.matches for url in match.sources))
    folded += [
        *context,
        *(facts.error(failure) if failure else ()),
        *facts.context(answer),
        *notes,
        *([Links("Sources:", sources)] if sources else []),
    ]
    return View(tuple(lead), tuple(folded))


def headline(match: Finding) -> str:
    return sentence(match.title)


def ambiguity(answer: Answer) -> str:
    return f"This {'error' if answer.failure else 'problem'} has {len(answer.matches)} possible causes."


def why_blocks(answer: Answer) -> Iterator[Block]:
    """The evidence for and against each entry that was proposed."""
    for candidate in answer.considered:
        parts = [f"{candidate.points} points" + (", ruled out." if candidate.ruled_out else ".")]
        if candidate.similarity:
            parts.append(f"Similarity {candidate.similarity:.2f}.")
        for side, notes in (("For", candidate.evidence), ("Against", candidate.against)):
            if notes:
                parts.append(f"{side}: {'; '.join(note.rstrip('.') for note in notes)}.")
        yield paragraph(f"`{candidate.entry.id}`", " ".join(parts))


def _known(match: Finding, verified_only: bool) -> tuple[list[Block], list[Block]]:
    fixes = offered_fixes(match, verified_only)
    traps = trap_blocks(match)
    lead: list[Block] = [paragraph(headline(match), match.cause)]
    folded: list[Block] = []
    for number, offered in enumerate(fixes):
        (folded if number else lead).extend(fix_blocks(offered, "Or" if number else "Fix"))
    lead += [*traps[:1], *checked(match, fixes[0] if fixes else None)]
    return lead, [*folded, *traps[1:], *proof(match)]


def _ambiguous(answer: Answer, verified_only: bool) -> tuple[list[Block], list[Block]]:
    matches = answer.matches
    questions = [(match, match.question) for match in matches]
    asked = next((question.ask for match, question in questions if question), "")
    lead: list[Block] = [paragraph(ambiguity(answer), asked)]
    folded: list[Block] = []
    for number, (match, question) in enumerate(questions, 1):
        lead.append(paragraph(f"{number}. {headline(match)}", question.means if question else ""))
        if question and question.check and CodeBlock(question.check.strip(), "python") not in lead:
            lead.append(CodeBlock(question.check.strip(), "python"))
        fixes = offered_fixes(match, verified_only)[:1]
        folded.append(paragraph(f"If it is {number}:", match.cause))
        folded += [block for offered in fixes for block in fix_blocks(offered, "Fix")]
        folded += [*trap_blocks(match), *checked(match, fixes[0] if fixes else None), *proof(match)]
    return lead, folded

"""What an answer says, in the order that every surface says it."""

from collections.abc import Iterator

from triage.answer import facts, leads
from triage.answer.blocks import Block, Code, Links, View, paragraph
from triage.answer.model import Answer, Match
from triage.answer.remedies import checked, fix_blocks, offered_fixes, proof, trap_blocks
from triage.report import REQUESTS


def view_of(answer: Answer, verified_only: bool = False) -> View:
    """With `verified_only`, fixes that were not run are left out, as failed ones always are."""
    failure = answer.failure
    requests = [paragraph("Missing:", REQUESTS[key]) for key in answer.missing]
    notes = [paragraph("Note:", note, "quiet") for note in answer.notes]
    if failure is None:
        return View((paragraph("No crash found.", "There is no traceback or fatal error here."), *requests, *notes))
    if not answer.matches:
        return View(
            (
                paragraph("No known bug matches this crash."),
                *facts.error(failure),
                *facts.place(failure),
                *leads.history_blocks(answer),
                *leads.model_blocks(answer),
                *facts.context(answer),
                *requests,
                *notes,
            )
        )
    if answer.verdict == "known":
        lead, folded = _known(answer.matches[0], verified_only)
    else:
        lead, folded = _ambiguous(answer.matches, verified_only)
    # A question is followed at once by its choices.
    after = 1 if answer.verdict == "known" else len(lead)
    lead[after:after] = facts.place(failure, brief=True)
    lead += leads.model_blocks(answer)
    (lead if answer.same_crash else folded).extend(leads.history_blocks(answer))
    sources = tuple(dict.fromkeys(url for match in answer.matches for url in match.candidate.entry.sources))
    folded += [
        *facts.error(failure),
        *facts.context(answer),
        *notes,
        *([Links("Sources:", sources)] if sources else []),
    ]
    return View(tuple(lead), tuple(folded))


def headline(match: Match) -> str:
    entry = match.candidate.entry
    return match.candidate.say(entry.headline or entry.title).rstrip(".") + "."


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


def _known(match: Match, verified_only: bool) -> tuple[list[Block], list[Block]]:
    fixes = offered_fixes(match, verified_only)
    traps = trap_blocks(match)
    lead: list[Block] = [paragraph(headline(match), match.cause)]
    folded: list[Block] = []
    for number, offered in enumerate(fixes):
        (folded if number else lead).extend(fix_blocks(match, offered, "Or" if number else "Fix"))
    lead += [*traps[:1], checked(match, fixes[0] if fixes else None)]
    return lead, [*folded, *traps[1:], *proof(match)]


def _ambiguous(matches: tuple[Match, ...], verified_only: bool) -> tuple[list[Block], list[Block]]:
    questions = [(match, match.candidate.entry.question) for match in matches]
    asked = next((match.candidate.say(question.ask) for match, question in questions if question), "")
    lead: list[Block] = [paragraph(f"This error has {len(matches)} possible causes.", asked)]
    folded: list[Block] = []
    for number, (match, question) in enumerate(questions, 1):
        lead.append(paragraph(f"{number}. {headline(match)}", match.candidate.say(question.means) if question else ""))
        if question and question.check and Code(question.check.strip(), "python") not in lead:
            lead.append(Code(question.check.strip(), "python"))
        fixes = offered_fixes(match, verified_only)[:1]
        folded.append(paragraph(f"If it is {number}:", match.cause))
        folded += [block for offered in fixes for block in fix_blocks(match, offered, "Fix")]
        folded += [*trap_blocks(match), checked(match, fixes[0] if fixes else None), *proof(match)]
    return lead, folded

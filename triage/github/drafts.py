"""What the bot would say about an answer, if anything."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from triage.answer import Answer, Finding
from triage.github.inputs import Inputs
from triage.github.marks import Mark, Posted
from triage.github.own_code import Place
from triage.issues.model import Comment
from triage.quoting import quoted
from triage.render import facts, related
from triage.render.blocks import Block, View, paragraph
from triage.render.fixes import fix_blocks, offered_fixes
from triage.render.markdown import render, render_blocks
from triage.render.model import model_blocks
from triage.render.view import view_of
from triage.report import REQUESTS

_FOOTER = "<sub>Automatic answer by triage. A maintainer can withdraw it with `/triage wrong`.</sub>"
# GitHub names a limit of 65,536 characters. This leaves room for the mark and the footer, even counted in bytes.
_COMMENT_BYTES = 60_000


@dataclass(frozen=True)
class Draft:
    mark: Mark
    text: str

    @property
    def body(self) -> str:
        return f"{self.mark}\n{self.text}"


OBSOLETE = Draft(Mark("obsolete"), "<sub>The automatic answer that stood here no longer applies to this issue.</sub>\n")
WITHDRAWN = Draft(Mark("withdrawn"), "<sub>A maintainer withdrew the automatic answer that stood here.</sub>\n")


def draft_for(answer: Answer, inputs: Inputs, place: Place | None = None) -> Draft | None:
    if answer.failure is None:
        return None
    # Notes are about how the bot is set up, which is for the run's summary and not for the reporter.
    answer = replace(answer, notes=())
    verified_only = inputs.post == "verified"
    ids = tuple(match.id for match in answer.matches)
    has_known_bug = any(match.verification for match in answer.matches)
    if answer.verdict == "ambiguous" and (has_known_bug or not verified_only):
        view = view_of(answer, verified_only)
        invitation = paragraph(
            "", "Reply with the number that fits, or with more detail, and this comment will change."
        )
        mark, view = Mark("question", entries=ids, asked=ids), replace(view, lead=(*view.lead, invitation))
    elif answer.verdict == "known" and _has_fix(answer.matches[0], verified_only):
        mark, view = Mark("answer", entries=ids), _answer_view(answer, verified_only, place)
    elif blocks := (*_leads(answer), *_requests(answer, inputs)):
        mark, view = Mark("lead" if any(_leads(answer)) else "request"), View(blocks)
    else:
        return None
    return Draft(replace(mark, fingerprint=answer.fingerprint or ""), f"{fitted(view, _COMMENT_BYTES)}\n{_FOOTER}\n")


def reason_for_silence(answer: Answer, inputs: Inputs) -> str:
    """Why `draft_for` gave nothing."""
    if answer.matches and answer.failure:
        return "no fix was verified" if inputs.post == "verified" else "no fix can be offered"
    return "no known cause matches" if answer.failure else "the issue holds no crash"


def with_authors_choice(answer: Answer, author: str, comments: Sequence[Comment], posted: Posted | None) -> Answer:
    """Only the author can run the check that a question asks for, so their number settles it."""
    if posted is None or not set(posted.mark.asked) <= {match.id for match in answer.matches}:
        return answer
    numbered = {str(number): entry for number, entry in enumerate(posted.mark.asked, 1)}
    asked_after = max(posted.comment.id, posted.mark.after)
    replies = [comment for comment in comments if comment.author.login == author and comment.id > asked_after]
    for reply in reversed(replies):
        lines = (line for line in reply.body.splitlines() if line.strip() and not line.startswith(">"))
        if entry := numbered.get(next(lines, "").strip(" \t.#*)")):
            return replace(answer, matches=tuple(match for match in answer.matches if match.id == entry))
    return answer


def fitted(view: View, most_bytes: int) -> str:
    """Markdown within a size. Whole blocks go, the largest first, because half a diff would mislead."""
    omission = paragraph("Left out:", "a part that is too long to show here.", "quiet")
    blocks, fold = [*view.lead, *view.folded], len(view.lead)
    largest_first = sorted(range(len(blocks)), key=lambda index: -len(render_blocks([blocks[index]])))
    text = render(view)
    for index in largest_first:
        if len(text.encode()) <= most_bytes:
            break
        blocks[index] = omission
        text = render(View(tuple(blocks[:fold]), tuple(blocks[fold:])))
    return text


def _has_fix(match: Finding, verified_only: bool) -> bool:
    return any(offered.status != "not-reproduced" for offered in offered_fixes(match, verified_only))


def _answer_view(answer: Answer, verified_only: bool, place: Place | None) -> View:
    view = view_of(answer, verified_only)
    if place is None or answer.failure is None:
        return view
    match = answer.matches[0]
    where = quoted(f"{place.path}:{place.frame.line}" if place.frame.line else place.path)
    code = f": {quoted(place.frame.code, 100)}" if place.frame.code else ""
    not_theirs = list(facts.place(answer))
    cause, *rest = (block for block in view.lead if block not in not_theirs)
    ours = paragraph("In this repository's own code:", f"{where} in {quoted(place.frame.function, 60)}{code}")
    workaround = list(_workaround(match, verified_only))
    return View((cause, ours, *rest, *workaround), view.folded)


def _workaround(match: Finding, verified_only: bool) -> Iterator[Block]:
    """The reporter cannot change this repository, so a fix that needs no edit serves them best."""
    first, *others = offered_fixes(match, verified_only)
    label = "Meanwhile"
    if not first.diff:
        yield paragraph(f"{label}:", "the fix above needs no change to this repository.")
    elif without_edit := next((offered for offered in others if not offered.diff), None):
        yield from fix_blocks(without_edit, label)
    else:
        advice = "as a workaround, make the change above in your copy of the code, or set an option that does the same."
        yield paragraph(f"{label}:", advice)


def _leads(answer: Answer) -> Iterator[Block]:
    """Without a fix to offer, a suspected cause is not named either."""
    if answer.same_crash:
        yield from related.history_blocks(answer)
    if answer.assistance and answer.assistance.explanation:
        yield from model_blocks(answer)


def _requests(answer: Answer, inputs: Inputs) -> Iterator[Block]:
    if inputs.ask_missing and answer.verdict == "unknown":
        yield from (paragraph("", REQUESTS[key]) for key in answer.missing)

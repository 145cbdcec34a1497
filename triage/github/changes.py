"""Bringing our one comment, and the labels that go with it, in line with a case."""

from dataclasses import dataclass, replace
from typing import Literal

from triage.errors import TriageError
from triage.github.cases import IssueCase
from triage.github.drafts import OBSOLETE, WITHDRAWN, Draft, draft_for, reason_for_silence
from triage.github.inputs import Inputs
from triage.github.marks import Mark
from triage.github.own_code import Place
from triage.github.posting import Poster
from triage.github.quotes import without_removed_quotes
from triage.issues.client import GitHubError, RateLimited
from triage.issues.model import fetch_issue


@dataclass(frozen=True)
class CommentChange:
    kind: Literal["posted", "updated", "withdrawn", "unchanged", "silent"]
    draft: Draft | None = None
    reason: str = ""
    url: str = ""


def decide(case: IssueCase, inputs: Inputs, place: Place | None) -> CommentChange:
    change = _by_answer(case, inputs, place)
    # While an attachment can't be read its words are missing too, so then only an edit is a reason to look.
    if change.kind == "unchanged" and case.posted and not case.issue.locked and (case.whole or case.edited):
        mark, before = case.posted.mark, case.posted.comment.body
        after = without_removed_quotes(before, case.answer, mark.entries == _ids(case))
        if after != before:
            reason = "it quoted text that is no longer in the issue"
            return CommentChange("updated", Draft(mark, after.partition("\n")[2]), reason, change.url)
    return change


def _by_answer(case: IssueCase, inputs: Inputs, place: Place | None) -> CommentChange:
    posted = case.posted
    url = posted.comment.url if posted else ""
    if case.withdrawn and posted and posted.mark.state != "withdrawn":
        return CommentChange("withdrawn", WITHDRAWN, case.barred or "", url)
    if case.barred:
        return CommentChange("unchanged" if posted else "silent", None, case.barred, url)
    if reason := _reason_to_let_stand(case):
        return CommentChange("unchanged", None, reason, url)
    draft = draft_for(case.answer, inputs, place)
    draft = draft and _with_memory(draft, case, inputs)
    reason = "" if draft else reason_for_silence(case.answer, inputs)
    if posted is None:
        return CommentChange("posted" if draft else "silent", draft, reason)
    if draft is None and _settles_question(case, posted.mark):
        return CommentChange("unchanged", None, reason, url)
    draft = draft or OBSOLETE
    if draft.body.split() == posted.comment.body.split():
        return CommentChange("unchanged", None, reason or "the answer is the same", url)
    return CommentChange("updated", draft, reason, url)


def carry_out(change: CommentChange, case: IssueCase, poster: Poster) -> CommentChange:
    """What really happened, which differs when the issue or our comment went away meanwhile."""
    try:
        poster.remove(case.twins)
        if case.posted and not case.issue.locked and not poster.has_spoken():
            poster.record_having_spoken()
        if case.posted and not case.barred:
            _restore_labels(change.draft.mark if change.draft else case.posted.mark, case, poster)
        return _write(change, change.draft, case, poster) if change.draft else change
    except GitHubError as error:
        if error.status in (404, 410):
            return CommentChange("silent", reason="the issue or the bot's comment was deleted meanwhile")
        if error.status != 403 or isinstance(error, RateLimited):
            raise
        if fetch_issue(poster.client, poster.ref).locked:
            return CommentChange("silent", reason="the issue is locked")
        raise TriageError(f"the token may not write here ({error}); give the job `issues: write`") from None


def _write(change: CommentChange, draft: Draft, case: IssueCase, poster: Poster) -> CommentChange:
    if case.posted:
        poster.edit(case.posted.comment, draft.body)
    else:
        change = replace(change, url=poster.create(draft.body).url)
        poster.record_having_spoken()
    before = case.posted.mark.labels if case.posted else ()
    poster.add_labels([label for label in draft.mark.labels if label not in before])
    poster.remove_labels([label for label in before if label not in draft.mark.labels])
    return change


def _restore_labels(mark: Mark, case: IssueCase, poster: Poster) -> None:
    """An earlier run may have failed between the comment and its labels. A label that someone removed stays off."""
    present = {label.lower() for label in case.issue.labels}
    recorded = case.posted.mark.labels if case.posted else ()
    if absent := [label for label in mark.labels if label in recorded and label.lower() not in present]:
        removed = poster.removed_labels()
        poster.add_labels([label for label in absent if label.lower() not in removed])


def _reason_to_let_stand(case: IssueCase) -> str | None:
    """A runner or a download that fails today is no evidence against what was verified before."""
    if case.posted is None:
        return None
    mark, answer = case.posted.mark, case.answer
    if answer.failure is None:
        return None if case.whole else "an attachment could not be read"
    same = (mark.state, mark.fingerprint, mark.entries) == ("answer", answer.fingerprint, _ids(case))
    unrun = any(match.plan and (not match.result or match.result.status == "not-run") for match in answer.matches)
    return "the crash is the same, and its repro could not be run this time" if same and unrun else None


def _settles_question(case: IssueCase, mark: Mark) -> bool:
    """The question's causes are still right when one of them is chosen and turns out to have no fix to post."""
    same_crash = mark.state == "question" and mark.fingerprint == case.answer.fingerprint
    return same_crash and any(entry in mark.asked for entry in _ids(case))


def _with_memory(draft: Draft, case: IssueCase, inputs: Inputs) -> Draft:
    """Carry over what later runs need: the question's numbers, and which labels are ours."""
    earlier = case.posted.mark if case.posted else draft.mark
    if draft.mark.state == "question":
        after = earlier.after if earlier.asked == draft.mark.asked else case.newest_comment
        return replace(draft, mark=replace(draft.mark, after=after))
    if draft.mark.state != "answer":
        return draft
    present = {label.lower() for label in case.issue.labels}
    labels = tuple(label for label in inputs.labels if label in earlier.labels or label.lower() not in present)
    return replace(draft, mark=replace(draft.mark, asked=earlier.asked, after=earlier.after, labels=labels))


def _ids(case: IssueCase) -> tuple[str, ...]:
    return tuple(match.id for match in case.answer.matches)

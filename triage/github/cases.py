"""An issue as it stands now, its diagnosis, and whether the bot may speak there."""

from dataclasses import dataclass

from triage.answer import Answer
from triage.github import policy
from triage.github.drafts import with_authors_choice
from triage.github.events import Event, Skipped
from triage.github.inputs import Inputs
from triage.github.marks import Posted, own_comments
from triage.github.posting import Poster
from triage.issues.client import Client, GitHubError
from triage.issues.model import Comment, Issue, fetch_comments, fetch_issue
from triage.issues.threads import report_of, with_attachments
from triage.pipeline import Pipeline, Run


@dataclass(frozen=True)
class IssueCase:
    issue: Issue
    answer: Answer
    posted: Posted | None
    twins: tuple[Comment, ...]
    """Further comments of ours, which two runs at once may have left."""
    withdrawn: bool
    barred: str | None
    """Why the bot must say nothing here, whatever it finds."""
    whole: bool
    """Every attachment could be read."""
    newest_comment: int
    edited: bool
    """The run was started by an edit, or by the deletion of a comment."""


def open_case(event: Event, inputs: Inputs, client: Client, pipeline: Pipeline, run: Run, assisted: bool) -> IssueCase:
    """`run` gives the results of plans, which other jobs carry out."""
    issue = _current(event, client)
    comments = policy.with_hidden_maintainers(client, issue, fetch_comments(client, issue.ref))
    if event.comment and not policy.starts_a_run(event.comment, issue, comments):
        raise Skipped("the comment is neither the author's reply nor a maintainer's `/triage`")
    ours = own_comments(comments, inputs.login)
    posted = ours[0] if ours else None
    withdrawn = policy.is_withdrawn(comments, posted)
    others = [comment for comment in comments if comment not in {own.comment for own in ours}]
    barred = policy.reason_to_keep_out(issue, others, inputs.skip_labels)
    if withdrawn:
        barred = "a maintainer said `/triage wrong`"
    elif not (barred or posted) and Poster(client, issue.ref, inputs.login).has_spoken():
        barred = "the bot's earlier comment was deleted"
    thread = with_attachments(client, issue, comments)
    answer = pipeline.explain(
        report_of(thread),
        issue.url,
        issue=str(issue.ref),
        run=run,
        narrow=lambda diagnosis: with_authors_choice(diagnosis, issue.author.login, comments, posted),
        model="public" if assisted and not barred else "off",
    )
    twins = tuple(twin.comment for twin in ours[1:])
    newest = max((comment.id for comment in comments), default=0)
    return IssueCase(issue, answer, posted, twins, withdrawn, barred, not thread.notes, newest, event.edited)


def _current(event: Event, client: Client) -> Issue:
    try:
        issue = fetch_issue(client, event.ref)
    except GitHubError as error:
        if error.status == 410:
            raise Skipped("the issue was deleted") from None
        raise
    if issue.pull_request:
        raise Skipped("this is a pull request")
    if not issue.url.lower().endswith(f"/{event.ref.repository}/issues/{event.ref.number}".lower()):
        raise Skipped("the issue was transferred")
    return issue

"""When the bot keeps out of an issue.

A run decides from the whole thread, not from its event: GitHub drops a queued run when a newer one arrives, and the
newer one must then do the work of both.
"""

from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import quote

from triage.github.marks import Posted
from triage.issues.client import Client, GitHubError, RateLimited
from triage.issues.endings import is_maintainers_answer
from triage.issues.model import Author, Comment, Issue

_MOST_LOOKUPS = 20
_MAINTAINING_ROLES = {"admin", "maintain", "write", "triage"}


def with_hidden_maintainers(client: Client, issue: Issue, comments: Sequence[Comment]) -> tuple[Comment, ...]:
    """A member who keeps their membership private looks like anyone else, until their permission is looked up."""
    commands_then_newest = sorted(comments, key=lambda comment: (comment.command is None, -comment.id))
    doubtful = [
        comment.author
        for comment in commands_then_newest
        if not (comment.author.maintainer or comment.author.bot)
        and (comment.command is not None or comment.author.login != issue.author.login)
    ]
    found = [author for author in list(dict.fromkeys(doubtful))[:_MOST_LOOKUPS] if _maintains(client, issue, author)]
    return tuple(
        replace(comment, author=replace(comment.author, maintainer=True)) if comment.author in found else comment
        for comment in comments
    )


def starts_a_run(trigger: Comment, issue: Issue, comments: Sequence[Comment]) -> bool:
    """Whether it is the author's reply or a maintainer's command."""
    author = next((comment.author for comment in comments if comment.id == trigger.id), trigger.author)
    if author.bot:
        return False
    return author.login == issue.author.login or (author.maintainer and trigger.command not in (None, "investigate"))


def is_withdrawn(comments: Sequence[Comment], posted: Posted | None) -> bool:
    told = any(is_command(comment, "wrong") for comment in comments)
    return told or (posted is not None and posted.mark.state == "withdrawn")


def reason_to_keep_out(issue: Issue, comments: Sequence[Comment], skip_labels: Sequence[str]) -> str | None:
    if issue.author.bot:
        return "a bot opened the issue"
    if {label.lower() for label in issue.labels} & {label.lower() for label in skip_labels}:
        return "the issue has an opt-out label"
    if issue.closed:
        return "the issue is closed"
    if issue.locked:
        return "the issue is locked"
    for comment in reversed(comments):
        if is_command(comment, ""):
            return None
        if is_maintainers_answer(comment, issue):
            return "a maintainer has answered"
    return None


def is_command(comment: Comment, command: str) -> bool:
    return comment.author.maintainer and not comment.author.bot and comment.command == command


def _maintains(client: Client, issue: Issue, author: Author) -> bool:
    try:
        found = client.request("GET", f"/repos/{issue.ref.repository}/collaborators/{quote(author.login)}/permission")
    except GitHubError as error:
        if error.transient or isinstance(error, RateLimited):
            raise
        return False
    return bool({found.get("permission"), found.get("role_name")} & _MAINTAINING_ROLES)

"""How an issue really ended."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Literal

from triage.issues.client import Client
from triage.issues.model import Comment, Issue, fetch_comments

# GitHub closes an issue within seconds of merging the pull request that is linked to it.
_CLOSING_DELAY = timedelta(seconds=30)


@dataclass(frozen=True)
class Ending:
    kind: Literal["pull-request", "commit", "reply", "closed", "open"]
    """`reply` is a maintainer's, on an open or closed issue. `closed` and `open` have nothing more to show."""
    url: str
    text: str = ""
    """The pull request's title, the commit's hash or the reply: untrusted, and not yet redacted."""


def ending_of(client: Client, issue: Issue) -> Ending:
    """Costs one request for a closed issue, and one more for comments when no change closed it."""
    if issue.closed and (change := _closing_change(client, issue, issue.closed)):
        return change
    comments = fetch_comments(client, issue.ref) if issue.comment_count else ()
    replies = [comment for comment in comments if is_maintainers_answer(comment, issue)]
    if not replies:
        return Ending("closed" if issue.closed else "open", issue.url)
    # The last word is often only "Closing this", so the fullest reply says more.
    reply = max(replies, key=lambda comment: len(comment.body))
    return Ending("reply", reply.url, reply.body)


def is_maintainers_answer(comment: Comment, issue: Issue) -> bool:
    author = comment.author
    return author.maintainer and not author.bot and author.login != issue.author.login and comment.command is None


def _closing_change(client: Client, issue: Issue, closed: datetime) -> Ending | None:
    events = list(client.pages(f"{issue.ref.path}/timeline"))
    for event in reversed(events):
        source = (event.get("source") or {}).get("issue") or {}
        if event.get("event") == "cross-referenced" and _closes(source, issue, closed):
            return Ending("pull-request", source["html_url"], source["title"])
    commits = [event.get("commit_id") for event in events if event.get("event") == "closed"]
    if commits and commits[-1]:
        return Ending("commit", f"{client.server}/{issue.ref.repository}/commit/{commits[-1]}", commits[-1])
    return None


def _closes(source: dict[str, Any], issue: Issue, closed: datetime) -> bool:
    """The REST API does not name the closing pull request. Its words or the moment of its merge give it away."""
    merged = (source.get("pull_request") or {}).get("merged_at")
    if not merged or source["html_url"].rpartition("/pull/")[0] != issue.url.rpartition("/issues/")[0]:
        return False
    keyword = rf"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +(?:#{issue.ref.number}|{re.escape(issue.url)})\b"
    just_before = timedelta(0) <= closed - datetime.fromisoformat(merged) <= _CLOSING_DELAY
    return just_before or re.search(keyword, source.get("body") or "", re.IGNORECASE) is not None

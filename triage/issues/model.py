"""Issues and comments as frozen values. Their text is as written: untrusted, and not yet redacted."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from triage.issues.addresses import IssueRef
from triage.issues.client import Client, GitHubError

_MAINTAINERS = ("OWNER", "MEMBER", "COLLABORATOR")
_COMMAND = re.compile(r"\s*/triage(?!\S)(?:[ \t]+(wrong|investigate)\b)?", re.IGNORECASE)


@dataclass(frozen=True)
class Author:
    login: str
    bot: bool = False
    maintainer: bool = False


@dataclass(frozen=True)
class Comment:
    id: int
    url: str
    author: Author
    body: str
    created: datetime

    @property
    def command(self) -> str | None:
        """`wrong` or `investigate` after `/triage`, empty for any other `/triage`, and None for an ordinary comment."""
        found = _COMMAND.match(self.body)
        return (found[1] or "").lower() if found else None


@dataclass(frozen=True)
class Issue:
    ref: IssueRef
    url: str
    title: str
    body: str
    author: Author
    labels: tuple[str, ...]
    locked: bool
    pull_request: bool
    comment_count: int
    created: datetime
    updated: datetime
    closed: datetime | None
    """None while it is open."""
    state_reason: str | None = None
    """`completed`, `not_planned`, `duplicate` or `reopened`."""


def fetch_issue(client: Client, ref: IssueRef) -> Issue:
    try:
        return issue_from(client.request("GET", ref.path), ref.repository)
    except GitHubError as error:
        raise named(error, str(ref), client) from None
    except (KeyError, TypeError):
        raise GitHubError(f"{client.server} did not answer as GitHub does", 200) from None


def fetch_comments(client: Client, ref: IssueRef) -> tuple[Comment, ...]:
    """Oldest first."""
    return tuple(comment_from(data) for data in client.pages(f"{ref.path}/comments"))


def list_issues(client: Client, repository: str) -> Iterator[Issue]:
    """Newest first, without pull requests, and fetched page by page as they are consumed."""
    query = {"state": "all", "sort": "created", "direction": "desc"}
    try:
        for data in client.pages(f"/repos/{repository}/issues", query):
            if "pull_request" not in data:
                yield issue_from(data, repository)
    except GitHubError as error:
        raise named(error, repository, client) from None


def comment_from(data: dict[str, Any]) -> Comment:
    created = datetime.fromisoformat(data["created_at"])
    return Comment(data["id"], data["html_url"], _author(data), data.get("body") or "", created)


def issue_from(data: dict[str, Any], repository: str) -> Issue:
    updated = datetime.fromisoformat(data["updated_at"])
    closed = datetime.fromisoformat(data["closed_at"]) if data["closed_at"] else updated
    return Issue(
        ref=IssueRef(repository, data["number"]),
        url=data["html_url"],
        title=data["title"],
        body=data.get("body") or "",
        author=_author(data),
        labels=tuple(label if isinstance(label, str) else label.get("name", "") for label in data["labels"]),
        locked=data["locked"],
        pull_request="pull_request" in data,
        comment_count=data["comments"],
        created=datetime.fromisoformat(data["created_at"]),
        updated=updated,
        closed=closed if data["state"] == "closed" else None,
        state_reason=data.get("state_reason"),
    )


def _author(data: dict[str, Any]) -> Author:
    user = data["user"] or {"login": "ghost", "type": "User"}  # A deleted account.
    return Author(user["login"], user["type"] == "Bot", data.get("author_association") in _MAINTAINERS)


def named(error: GitHubError, name: str, client: Client) -> GitHubError:
    if error.status == 410:
        return GitHubError(f"{name} was deleted, or issues are switched off there", 410)
    if error.status == 404:
        advice = "the token may not read it" if client.token else "it is private (set GH_TOKEN)"
        return GitHubError(f"{name} does not exist, or {advice}", 404)
    return error

"""An issue with its comments and attachments, and the report that it makes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from triage.issues.addresses import IssueRef, attachment_urls
from triage.issues.attachments import Attachment, fetch_attachments
from triage.issues.client import Client
from triage.issues.model import Comment, Issue, fetch_comments, fetch_issue
from triage.report import Report, read_parts


@dataclass(frozen=True)
class Thread:
    issue: Issue
    comments: tuple[Comment, ...] = ()
    attachments: tuple[Attachment, ...] = ()
    notes: tuple[str, ...] = ()
    """About attachments that could not be read."""


def fetch_thread(client: Client, ref: IssueRef) -> Thread:
    issue = fetch_issue(client, ref)
    return with_attachments(client, issue, fetch_comments(client, ref) if issue.comment_count else ())


def with_attachments(client: Client, issue: Issue, comments: Sequence[Comment] = ()) -> Thread:
    """Without comments, this is the issue as it stood before anyone replied."""
    urls = attachment_urls("\n".join(_reporters_words(issue, comments)), client.server)
    return Thread(issue, tuple(comments), *fetch_attachments(client, issue.ref.repository, urls))


def report_of(thread: Thread) -> Report:
    """What the issue's author wrote and attached. Other people's crashes in the thread are not theirs."""
    text = "\n\n".join(_reporters_words(thread.issue, thread.comments))
    parts = [text.encode(errors="replace"), *(attachment.data for attachment in thread.attachments)]
    report = read_parts(parts, thread.issue.title)
    return replace(report, notes=(*report.notes, *thread.notes))


def _reporters_words(issue: Issue, comments: Sequence[Comment]) -> Iterator[str]:
    """A quoted reply repeats somebody else's guess, or our own, which must not come back as evidence."""
    yield issue.body
    said_by_others: set[str] = set()
    for comment in comments:
        lines = comment.body.splitlines()
        if comment.author.login != issue.author.login:
            said_by_others.update(line.strip("> \t") for line in lines)
        else:
            yield "\n".join(line for line in lines if not (line[:1] == ">" and line.strip("> \t") in said_by_others))

"""From an issue on GitHub to what is kept of it."""

from dataclasses import replace

from triage.issues.client import Client, GitHubError
from triage.issues.endings import ending_of
from triage.issues.model import Issue
from triage.issues.threads import Thread, report_of
from triage.redaction import printable, redact
from triage.tracker.related import IndexedIssue
from triage.tracker.similarity import crash_of, text_of

_LONGEST_TEXT = 300


def record_of(issue: Issue) -> tuple[IndexedIssue, str]:
    """What to keep of an issue, and the text to embed: its error, or else its title."""
    state = "closed" if issue.closed else "open"
    record = IndexedIssue(issue.ref.number, issue.updated.isoformat(), _excerpt(issue.title), state)
    failure = report_of(Thread(issue)).failure
    if failure is None:
        return record, record.title
    return replace(record, crash=crash_of(failure)), text_of(failure)


def with_ending(record: IndexedIssue, client: Client, issue: Issue) -> IndexedIssue:
    try:
        ending = ending_of(client, issue)
    except GitHubError as error:
        if error.status not in (404, 410):
            raise
        return record  # It was deleted after it was listed.
    last = ending.url.rpartition("/")[2]
    if ending.kind == "reply":
        return replace(record, reply=_excerpt(ending.text), reply_id=int(last.rpartition("-")[2]))
    if issue.state_reason in ("not_planned", "duplicate"):
        return record
    if ending.kind == "pull-request":
        return replace(record, fixed_by=int(last))
    return replace(record, commit=last) if ending.kind == "commit" else record


def _excerpt(text: str) -> str:
    """Lines that quote somebody else are left out."""
    lines = [line for line in redact(printable(text)).splitlines() if not line.startswith(">")]
    return " ".join(" ".join(lines).split())[:_LONGEST_TEXT]

"""Reading what a request points to: its text and files, or an issue in a repository that is allowed."""

from dataclasses import replace

from triage.errors import TriageError
from triage.issues.addresses import IssueRef, parse_issue_url
from triage.issues.client import connect
from triage.issues.model import fetch_comments, fetch_issue
from triage.issues.threads import report_of, with_attachments
from triage.report import Report, read_parts
from triage.settings import Settings
from triage.slack.client import Slack, SlackError
from triage.slack.request import Request

MOST_FILES = 5
_GITHUB_PATIENCE = 30


def allowed_issue(url: str, settings: Settings) -> IssueRef:
    """The bot's token may read more than the person who asks, so only listed repositories are served."""
    ref = parse_issue_url(url, settings.github_url)
    if ref.repository.lower() not in map(str.lower, settings.slack_repositories):
        raise TriageError("that issue is not in a repository that I may read; paste its traceback instead")
    return ref


def read_request(request: Request, slack: Slack, settings: Settings) -> tuple[Report, str | None]:
    """The report, and the issue that it came from, if any."""
    if request.issue:
        return _read_issue(request.issue, settings)
    parts = [request.text.encode(errors="replace")] if request.text.strip() else []
    notes = [f"Only the first {MOST_FILES} files were read."] if len(request.files) > MOST_FILES else []
    for number, file in enumerate(request.files[:MOST_FILES], 1):
        try:
            parts.append(slack.download(file))
        except SlackError as error:
            notes.append(f"File {number} was not read: {error}.")
    if notes and not parts:
        raise TriageError(" ".join(notes))
    report = read_parts(parts)
    return replace(report, notes=(*report.notes, *notes)), None


def _read_issue(url: str, settings: Settings) -> tuple[Report, str]:
    ref = allowed_issue(url, settings)
    client = connect(settings.github_url, _GITHUB_PATIENCE)
    issue = fetch_issue(client, ref)
    # GitHub follows an issue that was transferred, perhaps to a private repository.
    allowed_issue(issue.url.replace("/pull/", "/issues/") if issue.pull_request else issue.url, settings)
    comments = fetch_comments(client, ref) if issue.comment_count else ()
    return report_of(with_attachments(client, issue, comments)), str(ref)

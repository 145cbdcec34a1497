"""Which issue an event is about. Everything else is read from the API, since an event may be stale or rerun."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from triage.errors import TriageError
from triage.files import read_source
from triage.issues.addresses import IssueRef
from triage.issues.model import Comment, comment_from


class Skipped(Exception):
    """There is no issue to look at, and why."""


@dataclass(frozen=True)
class Event:
    ref: IssueRef
    comment: Comment | None = None
    edited: bool = False


def read_event(number: int | None) -> Event:
    """`number` is the `issue` input, for a workflow that is started by hand."""
    path, repository = os.environ.get("GITHUB_EVENT_PATH"), os.environ.get("GITHUB_REPOSITORY")
    if not (path and repository):
        raise TriageError("this command is a step of the GitHub Action; to answer an issue here, use `triage explain`")
    if number:
        return Event(IssueRef(repository, number))
    try:
        event = json.loads(read_source(Path(path)))
    except ValueError:
        raise TriageError(f"{path} is not JSON") from None
    if "pull_request" in event or "pull_request" in event.get("issue", {}):
        raise Skipped("this is a pull request")
    if "issue" not in event:
        raise TriageError("the event names no issue; use `issues` and `issue_comment`, or set the input `issue`")
    if event.get("action") in ("deleted", "transferred") and "comment" not in event:
        raise Skipped("the issue was deleted or transferred")
    comment = comment_from(event["comment"]) if "comment" in event else None
    return Event(IssueRef(repository, event["issue"]["number"]), comment, event.get("action") in ("edited", "deleted"))

"""Search one tracker on GitHub for a crash, without an index. All that is sent is `query_words`."""

import contextlib
import datetime
import re
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from triage.embedding import Embed
from triage.files import digest, write_atomically
from triage.issues.client import Client, GitHubError, RateLimited, connect
from triage.issues.model import Issue, issue_from
from triage.redaction import redact
from triage.releases.patches import Patch
from triage.report import Failure
from triage.report.parse import python_errors
from triage.settings import Settings
from triage.tracker import records
from triage.tracker.related import Related
from triage.tracker.similarity import THRESHOLD, crash_of, merit, related_to, text_of

_CACHE_FORMAT = 1
_FRESH_SECONDS = 3600
_TIMEOUT_SECONDS = 5
_PAUSE_SECONDS = 60
_RESULTS = 20
_MOST_FOLLOWED = 3
_MOST_WORDS = 8
_FEWEST_WORDS = 2
_LONGEST_MESSAGE = 400
_QUOTED = re.compile(r"""(?<!\w)(['"`])[^'"`]*+['"`]?|<[^<>]*+>|\[[^\[\]]*+\]|\{[^{}]*+\}""")
_WORD = re.compile(r"[A-Za-z_]{3,30}")
_OPERATORS = ("and", "not")
# Where Python names a piece of code. A `KeyError` or the like names the user's data.
_ABOUT_CODE = ("AttributeError", "ImportError", "ModuleNotFoundError", "NameError", "TypeError", "UnboundLocalError")


@dataclass(frozen=True)
class Hit:
    related: Related
    closed: datetime.date | None = None
    patches: tuple[Patch, ...] = ()
    """Of the pull request or commit that closed the issue."""


_HITS = TypeAdapter(list[Hit])


def query_words(failure: Failure, function: str) -> list[str]:
    """The exception, the library function and plain words of the message: no paths, numbers or quoted values."""
    message = failure.message[:_LONGEST_MESSAGE].partition("\n")[0]
    subject = python_errors.subject(message) if failure.type in _ABOUT_CODE else ""
    # What follows a colon is most often a value.
    prose = _QUOTED.sub(" ", message).split(": ")[0] if failure.type != "KeyError" else ""
    unredacted = set(re.findall(r"\w+", redact(message)))
    said = (word.strip(".,;:!?()") for word in (subject, *prose.split()))
    words = [failure.type, function, *(word for word in said if word in unredacted)]
    plain = (word for word in words if _WORD.fullmatch(word) and word.lower() not in _OPERATORS)
    return list(dict.fromkeys(plain))[:_MOST_WORDS]


def search(
    failure: Failure, function: str, repository: str, settings: Settings, embed: Embed | None, own_issue: str | None
) -> list[Hit]:
    """The best few issues that pass the threshold. Nothing if GitHub refuses, is slow, or has asked for a pause."""
    words = query_words(failure, function)
    if settings.offline or len(words) < _FEWEST_WORDS:
        return []
    folder = settings.cache_dir / "searches" / digest(settings.github_url)
    cached = folder / f"{digest(_CACHE_FORMAT, repository, words, failure.fingerprint, own_issue)}.json"
    with contextlib.suppress(OSError, ValidationError):
        if time.time() - cached.stat().st_mtime < _FRESH_SECONDS and not settings.fresh:
            return _HITS.validate_json(cached.read_bytes())
    if _is_paused(folder):
        return []
    client = connect(settings.github_url, patience=0, timeout=_TIMEOUT_SECONDS, attempts=1)
    try:
        issues = [
            item for item in _issues(client, repository, words) if str(item.ref).lower() != (own_issue or "").lower()
        ]
        _pause(folder, client.seconds_to_wait("search"))
        hits = [_followed(client, *pair) for pair in _ranked(failure, issues, client.server, embed)[:_MOST_FOLLOWED]]
    except GitHubError as error:
        _pause(folder, error.seconds if isinstance(error, RateLimited) else _PAUSE_SECONDS * error.transient)
        return []
    hits.sort(key=lambda hit: merit(hit.related), reverse=True)
    with contextlib.suppress(OSError):
        write_atomically(cached, _HITS.dump_json(hits))
    return hits


def _issues(client: Client, repository: str, words: list[str]) -> list[Issue]:
    query = {"q": f"repo:{repository} is:issue {' '.join(words)}", "per_page": _RESULTS}
    reply = client.request("GET", "/search/issues", query=query)
    try:
        return [issue_from(item, repository) for item in reply["items"] if "pull_request" not in item]
    except (KeyError, TypeError, ValueError):
        raise GitHubError(f"{client.server} did not answer as GitHub does", 200) from None


def _ranked(failure: Failure, issues: list[Issue], site: str, embed: Embed | None) -> list[tuple[Related, Issue]]:
    """Closed issues come first among equals, since only they can lead to a fix."""
    if not issues:
        return []
    crash, read = crash_of(failure), [records.record_of(issue) for issue in issues]
    vectors = embed([text_of(failure), *(text for _, text in read)]) if embed else None
    found = []
    for position, (issue, (record, _)) in enumerate(zip(issues, read, strict=True), 1):
        alike = record.crash is not None and record.crash.fingerprint == crash.fingerprint
        similarity = 1.0 if alike else 0.0 if vectors is None else max(float(vectors[0] @ vectors[position]), 0.0)
        found.append((related_to(crash, record, similarity, issue.ref.repository, site), issue))
    found.sort(key=lambda pair: (pair[0].same, pair[1].state_reason == "completed", pair[0].score), reverse=True)
    return [pair for pair in found if pair[0].score >= THRESHOLD]


def _followed(client: Client, related: Related, issue: Issue) -> Hit:
    if issue.closed is None:
        return Hit(related)
    record = records.with_ending(related.issue, client, issue)
    base = f"/repos/{related.repository}"
    files: Any = []
    if related.same and record.fixed_by:
        files = client.request("GET", f"{base}/pulls/{record.fixed_by}/files", query={"per_page": 100})
    elif related.same and record.commit:
        files = client.request("GET", f"{base}/commits/{record.commit}").get("files", [])
    patches = (Patch.of(file["filename"], file.get("patch", "")) for file in files if file["filename"].endswith(".py"))
    return Hit(replace(related, issue=record), issue.closed.date(), tuple(patches))


def _is_paused(folder: Path) -> bool:
    """Kept on disk, since the limit is shared by every process that uses the token."""
    try:
        return 0 < float((folder / "paused-until").read_text()) - time.time() <= _FRESH_SECONDS + 1
    except (OSError, ValueError):
        return False


def _pause(folder: Path, seconds: float) -> None:
    if seconds:
        with contextlib.suppress(OSError):
            write_atomically(folder / "paused-until", str(time.time() + min(seconds, _FRESH_SECONDS)))

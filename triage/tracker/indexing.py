"""Reading a repository's issues into its tracker index."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from triage.embedding import embedder
from triage.issues.client import Client, GitHubError, RateLimited
from triage.issues.model import issue_from, named
from triage.settings import Settings
from triage.tracker.records import record_of, with_ending
from triage.tracker.store import About, path_of
from triage.tracker.update import updating

_PAGE = 100
# The share of the hourly limit that indexing leaves for answering issues, which uses the same token.
RESERVE = 0.2


@dataclass(frozen=True)
class Indexed:
    issues: int
    changed: int
    limit: RateLimited | None
    """What ended the update early. The next one carries on from there."""
    notes: tuple[str, ...]


def index_tracker(
    client: Client,
    repository: str,
    settings: Settings,
    rebuild: bool = False,
    progress: Callable[[str], None] = lambda _: None,
) -> Indexed:
    """Reads the issues that changed since the last run, in the order that they changed."""
    embed = embedder(settings)
    client.reserve = RESERVE
    about = About(repository, client.server, settings.embedding_model)
    with updating(path_of(repository, settings), about, rebuild) as update:
        changed, limit = 0, None
        try:
            for page in _pages(client, repository, update.about.since):
                for issue in (issue_from(data, repository) for data in page if "pull_request" not in data):
                    if update.has(issue.ref.number, issue.updated.isoformat()):
                        continue
                    record, text = record_of(issue)
                    update.add(with_ending(record, client, issue) if record.crash else record, embed([text])[0])
                    changed += 1
                    if record.crash:  # It may have cost requests, which are scarce.
                        update.checkpoint(update.about.since)
                update.checkpoint(page[-1]["updated_at"])
                progress(f"Read {changed:,} issues, up to {page[-1]['updated_at'][:10]}")
        except RateLimited as error:
            limit = error
        except GitHubError as error:
            raise named(error, repository, client) from None
        count = update.count()
        if limit and update.behind():
            update.notes.append("The earlier index stays in use until a run without --rebuild completes this one.")
        else:
            update.publish()
        return Indexed(count, changed, limit, tuple(update.notes))


def _pages(client: Client, repository: str, since: str | None) -> Iterator[list[dict[str, Any]]]:
    """Each page starts at the time where the last ended. Numbered pages would lose an issue whenever one changed."""
    number = 1
    while True:
        query = {"state": "all", "sort": "updated", "direction": "asc", "per_page": _PAGE, "page": number}
        page = client.request("GET", f"/repos/{repository}/issues", query=query | ({"since": since} if since else {}))
        if not isinstance(page, list):
            raise GitHubError(f"{client.server} did not answer as GitHub does", 200)
        if page:
            yield page
        if len(page) < _PAGE:
            return
        number = number + 1 if page[-1]["updated_at"] == since else 1
        since = page[-1]["updated_at"]

"""`triage index tracker`."""

from typing import Annotated

import typer

from triage.cli.console import watching


def tracker(
    repository: Annotated[str, typer.Argument(metavar="OWNER/REPO")],
    rebuild: Annotated[
        bool, typer.Option("--rebuild", help="Read every issue again, and forget deleted ones.")
    ] = False,
    wait: Annotated[
        float, typer.Option("--wait", min=0, metavar="SECONDS", help="The longest pause for a rate limit.")
    ] = 90,
) -> None:
    """Index a repository's issues, so that answers can link earlier reports of a crash. Run it again to update."""
    from triage.errors import TriageError
    from triage.issues.addresses import parse_repository
    from triage.issues.client import connect
    from triage.settings import load_settings
    from triage.tracker.indexing import index_tracker

    settings = load_settings()
    repository = parse_repository(repository, settings.github_url)
    if settings.offline:
        raise TriageError("indexing a tracker needs the network, and `offline` is set")
    with watching(settings.yes) as observer:
        done = index_tracker(connect(settings.github_url, wait), repository, settings, rebuild, observer.progress)
    print(*done.notes, f"{repository}: {done.issues:,} issues indexed, {done.changed:,} new or changed.", sep="\n")
    if done.limit:
        print(f"Incomplete: {done.limit}. The next run carries on from here.")
    elif repository.lower() not in map(str.lower, settings.trackers):
        print(f"To search it, pass --tracker {repository} or add it to the `trackers` setting.")

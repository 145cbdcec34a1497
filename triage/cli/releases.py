"""`triage when` and `triage index releases`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from triage.errors import TriageError


def when(
    name: Annotated[str, typer.Argument(help="a.b.c, Class.method, 'function(keyword=)' or model_type=llama.")],
) -> None:
    """Show which releases have a module, name, attribute, keyword or model type."""
    from triage.releases import describe
    from triage.settings import load_settings

    print(describe.when(name, load_settings().cache_dir))


def releases(
    packages: Annotated[
        list[str] | None, typer.Argument(metavar="[PACKAGE]...", help="Default: every package indexed so far.")
    ] = None,
    into: Annotated[Path | None, typer.Option(metavar="DIR", help="Default: the cache folder.")] = None,
) -> None:
    """Add new releases to the release index, or add a team's own package. Wheels are parsed, never imported."""
    from triage.packages import INDEXED
    from triage.releases.build import build, seed
    from triage.releases.index import SHIPPED, indexed_packages, own_folder
    from triage.releases.registry import normalise
    from triage.settings import load_settings

    settings = load_settings()
    if settings.offline:
        raise TriageError("Indexing releases needs the package index, and triage is set to be offline.")
    # A team's own packages never go into a folder that was named for the shipped ones.
    own = (
        []
        if into
        else [*indexed_packages(settings.cache_dir, damaged=True), *(package.name for package in settings.packages)]
    )
    skipped: list[str] = []
    for package in [normalise(package) for package in packages or dict.fromkeys([*INDEXED, *own])]:
        if into:
            seed(package, into)
        built = build(
            package,
            into or own_folder(settings.cache_dir),
            None if into else SHIPPED,
            progress=lambda line: print(line, file=sys.stderr),
            own=settings.packages,
        )
        print(f"{package}: {built.releases} releases, {built.added} new, {built.parsed} files parsed")
        skipped += built.skipped
    if skipped:
        raise TriageError(f"Some wheels could not be read; the next run tries them again. {'; '.join(skipped)}")

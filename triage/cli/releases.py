"""`triage when` and `triage index releases`."""

import itertools
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from triage.errors import TriageError

if TYPE_CHECKING:
    from triage.releases.history import History


def when(
    name: Annotated[str, typer.Argument(help="a.b.c, Class.method, 'function(keyword=)' or model_type=llama.")],
) -> None:
    """Show which releases have a module, name, attribute, keyword or model type."""
    from triage.releases.history import history_of, search
    from triage.releases.index import indexed_packages
    from triage.settings import load_settings

    cache_dir = load_settings().cache_dir
    histories = search(name.strip(), cache_dir)
    spelled = None if histories else history_of(name.strip(), cache_dir)
    if spelled and spelled.absent and not spelled.unseen:
        index = spelled.index
        print(f"{name} is absent from every release of {index.package} from {index.oldest.version} to ", end="")
        print(f"{index.newest.version}.")
    elif spelled:
        print(f"{name} was not found in the source of {spelled.index.package}. It may still exist: the index does not")
        print("see names that come from `__getattr__`, `**kwargs`, compiled code or a package that is not indexed.")
    elif not histories:
        print(f"{name} was not found. The index covers {', '.join(indexed_packages(cache_dir))}.")
    print(*("\n".join(_lines(history)) + "\n" for history in histories), sep="\n", end="")


def _lines(history: "History") -> list[str]:
    from triage.releases.moves import moved_to

    index = history.index

    def state(version: str) -> str:
        bit = index.bit(version)
        if base := next((other for other, releases in history.inherited if releases & bit), None):
            return f"from {base.index.package}"
        return "not found" if bit & history.unseen else history.state(version)

    lines = [f"{history.name}  ({history.kind} in {index.package})"]
    for label, group in itertools.groupby(index.listed(index.everything), lambda release: state(release.version)):
        run = list(group)
        span = " to ".join(dict.fromkeys(f"{item.version} ({item.date or 'undated'})" for item in (run[0], run[-1])))
        moved = moved_to(history, index.bit(run[0].version) | index.bit(run[-1].version))
        lines.append(f"  {label:9} {span}" + (f", see {moved}" if moved else ""))
    if history.unseen:
        lines.append("  Not found: the source does not show it, but it may come from `__getattr__` or another package.")
    for base in {other.name: other for other, _ in history.inherited}.values():
        lines += ["", *_lines(base)]
    return lines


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
    own = [] if into else [*indexed_packages(settings.cache_dir), *(package.name for package in settings.packages)]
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

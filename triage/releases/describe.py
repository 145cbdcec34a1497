"""A name's history as text, for `triage when` and for a model's look-ups."""

import itertools
from pathlib import Path

from triage.releases.history import History, history_of
from triage.releases.index import indexed_packages
from triage.releases.moves import moved_to
from triage.releases.names import search


def when(name: str, cache_dir: Path) -> str:
    """Raises TriageError for something that is not a name."""
    name = name.strip()
    if histories := search(name, cache_dir):
        return "\n\n".join("\n".join(history_lines(history)) for history in histories)
    history = history_of(name, cache_dir)
    if history is None:
        return f"{name} was not found. The index covers {', '.join(indexed_packages(cache_dir))}."
    index = history.index
    if history.absent and not history.unseen:
        return f"{name} is absent from {index.package} {index.oldest.version} to {index.newest.version}."
    return (
        f"{name} was not found in the source of {index.package}. It may still exist: the index does not see names "
        "that come from `__getattr__`, `**kwargs`, compiled code or a package that is not indexed."
    )


def history_lines(history: History) -> list[str]:
    """A line for each run of releases, then the same for each base class in another package."""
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
        lines += ["", *history_lines(base)]
    return lines

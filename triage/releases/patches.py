"""The first release that holds a patch, going by its published source, since a fix may be picked into any branch."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass

from triage.releases.changes import later_contents
from triage.releases.index import PackageIndex, SourceFile
from triage.releases.source import Library
from triage.releases.store import IndexedRelease

# A shorter line, such as `return None`, is found in any file.
_SHORTEST_LINE = 12
_MOST_FILES = 3
_MOST_READ = 5


@dataclass(frozen=True)
class Patch:
    """What a pull request or commit did to one Python file."""

    path: str
    """In the repository."""
    added: tuple[str, ...]
    removed: tuple[str, ...]

    @classmethod
    def of(cls, path: str, diff: str) -> "Patch":
        added, removed = (
            _lines("\n".join(line[1:] for line in diff.splitlines() if line[:1] == sign)) for sign in "+-"
        )
        return cls(path, tuple(sorted(added - removed)), tuple(sorted(removed - added)))


def first_holding(
    library: Library, index: PackageIndex, version: str, patches: Sequence[Patch], merged: datetime.date, near: str
) -> IndexedRelease | None:
    """None unless `version` lacks the patch and a later release has it. `near` is the file to try first."""
    files = [(file, patch) for patch in patches if (file := _file_of(index, patch.path))]
    files.sort(key=lambda item: (item[0].path != near, -len(item[1].added)))
    for file, patch in files[:_MOST_FILES]:
        before = _lines(library.file(index.package, version, file.path) or "")
        added, removed = set(patch.added) - before, set(patch.removed) & before
        if len(added) * 2 > len(patch.added) or (removed and not patch.added):
            return _scan(library, index, file, later_contents(index, file, version), merged, (added, removed))
    return None


def _scan(
    library: Library,
    index: PackageIndex,
    file: SourceFile,
    later: list[IndexedRelease],
    merged: datetime.date,
    lines: tuple[set[str], set[str]],
) -> IndexedRelease | None:
    """From the merge onwards, since later edits hide the patch again; then back, in case that date is too late."""
    added, removed = lines

    def holds(position: int) -> bool:
        found = _lines(library.file(index.package, later[position].version, file.path) or "")
        return len(added & found) * 2 > len(added) if added else not removed & found

    since = [position for position, release in enumerate(later) if (release.date or merged) >= merged]
    first = next(filter(holds, since[:_MOST_READ] or range(len(later))[-1:]), None)
    while first and holds(first - 1):
        first -= 1
    return None if first is None else later[first]


def _file_of(index: PackageIndex, path: str) -> SourceFile | None:
    """A repository keeps its package under `src/` or the like."""
    parts = path.split("/")
    return next(filter(None, (index.file("/".join(parts[start:])) for start in range(len(parts)))), None)


def _lines(text: str) -> set[str]:
    stripped = ("".join(line.split()) for line in text.splitlines())
    return {line for line in stripped if len(line) >= _SHORTEST_LINE and not line.startswith("#")}

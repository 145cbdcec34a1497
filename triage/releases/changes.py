"""In which later release a function, or one statement of it, first changed or vanished.

Releases that share a file are read once. The index's line marks suggest where the change lies, so that it usually takes
three downloads to confirm; otherwise the releases are bisected. A change that was undone again is not reported.
"""

import ast
import datetime
from collections.abc import Callable
from dataclasses import dataclass

from packaging.version import Version

from triage.errors import TriageError
from triage.releases.functions import Function, Statement, functions_in
from triage.releases.index import PackageIndex, SourceFile
from triage.releases.lines import marks_of
from triage.releases.source import Library
from triage.releases.store import IndexedRelease


@dataclass(frozen=True)
class ReleaseChange:
    version: str
    date: datetime.date | None
    before: Function
    after: Function | None
    """None if the file no longer has the function."""


def first_change(library: Library, package: str, version: str, path: str, where: str | int) -> ReleaseChange | None:
    """`where` is a function's name, or the line of one statement. None if the newest indexed release is the same.

    Formatting, comments, docstrings and the wording of errors are no change. A statement also changes when the
    conditions around it do.
    """
    index = library.index(package)
    if index is None or not index.bit(version):
        raise TriageError(f"{package} {version} is not indexed.")
    file, before = index.file(path), library.function(package, version, path, where)
    statement = before.statement_at(where) if before and isinstance(where, int) else None
    if file is None or before is None or (isinstance(where, int) and statement is None):
        raise TriageError(f"{package} {version} has no code at {path}:{where}.")
    later = later_contents(index, file, version)
    namesakes: dict[int, list[Function]] = {}

    def differs(position: int) -> bool:
        if position not in namesakes:
            text = library.file(package, later[position].version, path)
            namesakes[position] = [item for item in functions_in(text) if item.name == before.name] if text else []
        return not any(_same(before, after, statement) for after in namesakes[position])

    if not later or not differs(len(later) - 1):
        return None
    position = _first(differs, len(later) - 1, _suggested(index, file, version, later, before, statement))
    after = namesakes[position][-1] if namesakes[position] else None
    return ReleaseChange(later[position].version, later[position].date, before, after)


def later_contents(index: PackageIndex, file: SourceFile, version: str) -> list[IndexedRelease]:
    """Each later release in which the file differs from the release before. Yanked ones are passed over."""
    found, last = [], file.content_in(index.bit(version))
    for release in index.listed(index.everything):
        content = file.content_in(index.bit(release.version))
        if Version(release.version) > Version(version) and not release.yanked and content != last:
            found.append(release)
            last = content
    return found


def _same(before: Function, after: Function, statement: Statement | None) -> bool:
    if statement:
        return _meaning(statement) in map(_meaning, after.statements)
    return _outline(before) == _outline(after)


def _meaning(statement: Statement) -> tuple[str, ...]:
    """Of an `elif` chain only the statement's own branch counts, since other branches come and go."""
    *outer, innermost = statement.conditions or ("",)
    return *(item for item in outer if not item.startswith("unless ")), innermost, statement.code


def _outline(function: Function) -> list[object]:
    arguments = getattr(function.node, "args", None)
    return [arguments and ast.unparse(arguments), *((item.conditions, item.code) for item in function.statements)]


def _suggested(
    index: PackageIndex,
    file: SourceFile,
    version: str,
    later: list[IndexedRelease],
    function: Function,
    statement: Statement | None,
) -> int | None:
    """The first of `later` whose marks lack the code's."""

    def layout(release: str) -> str:
        content = file.content_in(index.bit(release))
        return file.layouts[file.contents.index(content)] if content else ""

    if not (ours := layout(version)):
        return None
    owner = function.name.rpartition(".")[2]
    wanted = ours[max(statement.line - 2, 0) : statement.line].replace(" ", "") if statement else marks_of(ours, owner)
    layouts = (layout(release.version) for release in later)
    return next(
        (number for number, item in enumerate(layouts) if not item or wanted not in marks_of(item, owner)), None
    )


def _first(differs: Callable[[int], bool], high: int, suggested: int | None) -> int:
    """`differs(high)` is known to hold."""
    low = -1
    probes = [] if suggested is None else [suggested - 1, suggested]
    while high - low > 1:
        probe = probes.pop() if probes else (low + high) // 2
        if low < probe < high:
            low, high = (low, probe) if differs(probe) else (probe, high)
    return high

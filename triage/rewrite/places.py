"""Where a rewrite is allowed to act."""

import ast
import bisect
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any

from triage.rewrite.documents import Document, Kind
from triage.rewrite.modules import Module
from triage.rewrite.names import spellings
from triage.rewrite.operations import Operation
from triage.rewrite.patterns import matches
from triage.rewrite.project import Project


def paths_for(project: Project, rewrite: Operation, *kinds: Kind) -> list[str]:
    """A traceback's path is often longer than the project's own for the same file, and an entry's is shorter."""
    wanted = rewrite.path.replace("\\", "/").removeprefix("./")
    if rewrite.path in project.sources:
        return [rewrite.path]
    paths = project.paths(*kinds)
    if within := [path for path in paths if wanted.endswith(f"/{path}")]:
        return [max(within, key=len)]
    return [path for path in paths if not wanted or fnmatchcase(path, wanted) or fnmatchcase(path, f"*/{wanted}")]


def modules_for(project: Project, rewrite: Operation) -> Iterator[Module]:
    return filter(None, map(project.module, paths_for(project, rewrite, "python", "notebook")))


def covers(rewrite: Operation, document: Document, start: int, end: int) -> bool:
    if rewrite.line is None:
        return True
    (cell, first), (_, last) = document.place(start), document.place(end)
    return first <= rewrite.line <= last and rewrite.cell in (None, cell)


def is_at(rewrite: Operation, module: Module, node: Any) -> bool:
    """Whether the line is the node's, or that of the simple statement which holds it."""
    if rewrite.line is None:
        return True
    statement = module.statement(node)
    body = getattr(statement, "body", None)
    whole: Any = node if body else statement
    last = max(node.lineno, body[0].lineno - 1) if body and node is statement else whole.end_lineno
    return any(whole.lineno <= line <= last for line in _lines(rewrite, module))


def _lines(rewrite: Operation, module: Module) -> list[int]:
    """The rewrite's line as the syntax tree counts it. With no cell named, that line of every cell."""
    document = module.document
    cells = [cell.number for cell in document.cells] if rewrite.cell is None and document.cells else [rewrite.cell]
    offsets = ((cell, document.offset_of(cell, rewrite.line or 0)) for cell in cells)
    inside = (
        offset
        for cell, offset in offsets
        if offset is not None and (not document.cells or document.place(offset)[0] == cell)
    )
    return [bisect.bisect_right(document.line_starts, offset) for offset in inside]


def calls_of(project: Project, module: Module, pattern: str, rewrite: Operation | None = None) -> list[ast.Call]:
    """In the order of the source."""
    calls = module.nodes(ast.Call)
    if rewrite and rewrite.line is not None:
        lines = _lines(rewrite, module)
        calls = [call for call, first, last in module.call_lines if any(first <= line <= last for line in lines)]
    return sorted((call for call in calls if matches(pattern, spellings(project, module, call.func))), key=module.span)

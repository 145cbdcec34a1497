"""Where a rewrite is allowed to act."""

import ast
from collections.abc import Iterator
from fnmatch import fnmatchcase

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


def is_at(rewrite: Operation, module: Module, node: ast.AST) -> bool:
    if rewrite.line is None:
        return True
    statement = module.statement(node)
    start, end = module.span(node if hasattr(statement, "body") else statement)
    if node is statement and (body := getattr(node, "body", None)):
        end = max(start, module.document.line_at(module.span(body[0])[0])[0] - 1)
    return covers(rewrite, module.document, start, end)


def calls_of(project: Project, module: Module, pattern: str, rewrite: Operation | None = None) -> list[ast.Call]:
    """In the order of the source."""
    calls = module.nodes(ast.Call)
    if rewrite and rewrite.line is not None:
        offset = module.document.offset_of(rewrite.cell, rewrite.line)
        near = module.document.line_starts.index(offset) + 1 if offset is not None else None
        # The cheap test first: a statement is never this long.
        calls = [c for c in calls if (near is None or abs(c.lineno - near) < 200) and is_at(rewrite, module, c)]
    return sorted((call for call in calls if matches(pattern, spellings(project, module, call.func))), key=module.span)

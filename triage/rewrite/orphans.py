"""Imports that nothing uses."""

import ast
from collections import ChainMap
from collections.abc import Mapping

from triage.rewrite import statements
from triage.rewrite.apply import merge
from triage.rewrite.modules import Module
from triage.rewrite.project import Project


def is_unused(project: Project, module: Module, alias: ast.alias) -> bool:
    """Nor offered to other files, nor named in a string or in a cell that could not be read."""
    name = alias.asname or alias.name
    if not name.isidentifier() or name in module.uses or module.path.endswith("__init__.py"):
        return False
    texts = [str(node.value) for node in module.nodes(ast.Constant) if node.value == name]
    texts += (cell.source for cell in module.document.cells if cell.number in module.bad_cells or "%" in cell.source)
    texts += (project.text(path) for path in project.importers(module.path) if path != module.path)
    return not any(name in text for text in texts)


def without_orphans(before: Project, texts: Mapping[str, str]) -> dict[str, str]:
    """Edited files without the imported names whose last use the edits took away."""
    changed = dict(texts)
    while True:
        project = Project(ChainMap(changed, before.sources))  # type: ignore[arg-type]
        pairs = ((before.module(path), project.module(path)) for path in texts)
        groups = [
            [statements.without_alias(new, alias)]
            for old, new in pairs
            if old and new
            for statement in new.nodes(ast.ImportFrom)
            for alias in statement.names
            if (alias.asname or alias.name) in old.uses and is_unused(project, new, alias)
        ]
        if not (tidier := merge(project, groups)[0]):
            return changed
        changed |= tidier

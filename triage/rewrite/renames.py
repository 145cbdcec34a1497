"""The `Name` operation."""

import ast
from collections.abc import Iterator

from triage.rewrite import statements
from triage.rewrite.documents import Edit
from triage.rewrite.modules import Module
from triage.rewrite.names import names_of, resolve
from triage.rewrite.operations import Name
from triage.rewrite.patterns import short
from triage.rewrite.places import is_at, modules_for
from triage.rewrite.project import Project
from triage.rewrite.slots import without_statement


def edits(project: Project, rewrite: Name) -> Iterator[Edit]:
    last = rewrite.old.rpartition(".")[2]
    for module in modules_for(project, rewrite):
        for alias in module.nodes(ast.alias) if last in module.code else ():
            yield from _imported(project, module, alias, rewrite)
        for node in module.nodes(ast.Attribute):
            if node.attr == last and is_at(rewrite, module, node):
                yield from _attribute(project, module, node, rewrite)


def _is(name: str, rewrite: Name) -> bool:
    return rewrite.old in (name, short(name))


def _imported(project: Project, module: Module, alias: ast.alias, rewrite: Name) -> Iterator[Edit]:
    statement = module.statement(alias)
    source = getattr(statement, "module", None)
    written = source or alias.name
    if getattr(statement, "level", 0) or not written.startswith(rewrite.old.partition(".")[0]):
        return
    if f"{written}.".startswith(f"{rewrite.old}."):
        if rewrite.new and is_at(rewrite, module, alias):
            start = module.code.find(rewrite.old, module.span(statement if source else alias)[0])
            yield module.document.edit(start, start + len(rewrite.old), rewrite.new)
        return
    if not source or not _is(f"{source}.{alias.name}", rewrite):
        return
    uses = statements.uses_of(module, alias)
    chosen = uses if is_at(rewrite, module, alias) else [use for use in uses if is_at(rewrite, module, use)]
    if len(chosen) < len(uses) or not (uses or is_at(rewrite, module, alias)):
        for use in chosen if rewrite.new else ():
            name, needed = statements.spelled(project, module, rewrite.new, use)
            yield from (module.replace(use, name), *needed)
    elif rewrite.new:
        yield from _replaced(project, module, alias, uses, rewrite.new)
    elif all(calls := [_only_called(module, use) for use in uses]):
        yield statements.without_alias(module, alias)
        yield from (without_statement(module, call) for call in calls if call)


def _replaced(project: Project, module: Module, alias: ast.alias, uses: list[ast.Name], new: str) -> Iterator[Edit]:
    statement = module.statement(alias)
    assert isinstance(statement, ast.ImportFrom)
    source, _, name = new.rpartition(".")
    # A plain word such as `load` says too little by itself, so `evaluate.load` is written in full.
    if name.isalpha() and name.islower() and source.isidentifier() and name != alias.name and not alias.asname:
        yield from (module.replace(use, new) for use in uses)
        is_imported = not statements.imports(module, f"import {source}", min(uses, key=module.span) if uses else alias)
        yield from (
            [statements.without_alias(module, alias)]
            if is_imported or not uses
            else _split(module, alias, f"import {source}")
        )
        return
    bound = alias.asname or name
    others = [item.node for item in module.bindings.get((module.scope(alias), bound), []) if item.node is not alias]
    known = [getattr(resolve(project, module, node), "name", None) for node in others if isinstance(node, ast.alias)]
    # The old name stays as an alias if the new one is taken, or if another import binds the old one to something else.
    is_shared = any(len(module.reaching(use.id, use)) > 1 for use in uses)
    if not alias.asname and name != alias.name and (known.count(new) < len(others) or is_shared):
        bound = alias.name
    yield from (module.replace(use, bound) for use in uses if use.id != bound)
    text = name if bound == name else f"{name} as {bound}"
    is_there = bound == name and any(
        getattr(resolve(project, module, node), "name", None) == new
        and module.span(node) < min(map(module.span, uses), default=module.span(alias))
        and module.parents[module.statement(node)] is module.parents[statement]
        and node in (item.node for use in uses[:1] for item in module.reaching(bound, use))
        for node in others
    )
    if is_there:
        yield statements.without_alias(module, alias)
    elif source == statement.module:
        yield module.replace(alias, text)
    elif not source:
        yield from _split(module, alias, f"import {text}")
    elif home := _import_from(module, source, statement, uses):
        yield statements.without_alias(module, alias)
        yield statements.with_name(module, home, text)
    else:
        yield from _split(module, alias, f"from {source} import {text}")


def _import_from(module: Module, source: str, beside: ast.stmt, uses: list[ast.Name]) -> ast.ImportFrom | None:
    """An import from the same module that runs whenever `beside` does, and before any of the uses."""
    first = min((use.lineno for use in uses), default=beside.lineno)
    found = (node for node in module.block(beside) if isinstance(node, ast.ImportFrom) and node.lineno < first)
    return next(
        (node for node in found if node.module == source and not node.level and node.names[0].name != "*"), None
    )


def _split(module: Module, alias: ast.alias, line: str) -> Iterator[Edit]:
    statement = module.statement(alias)
    start, end = module.span(statement)
    if len(getattr(statement, "names", ())) == 1 and "#" not in module.source(statement):
        yield module.replace(statement, line, (start, end))
    elif len(getattr(statement, "names", ())) == 1:
        comments = [part[part.index("#") :] for part in module.source(statement).splitlines() if "#" in part]
        yield module.replace(statement, f"{line}  {' '.join(comments)}", (start, end))
    else:
        yield statements.without_alias(module, alias)
        yield statements.after(module, statement, line) or module.document.edit(end, end, f"; {line}")


def _attribute(project: Project, module: Module, node: ast.Attribute, rewrite: Name) -> Iterator[Edit]:
    ref = resolve(project, module, node)
    if not ref or rewrite.old not in names_of(project, ref):
        return
    (owner, _, last), end = rewrite.new.rpartition("."), module.span(node)[1]
    if not rewrite.new:
        yield from (without_statement(module, call) for call in filter(None, [_only_called(module, node)]))
    elif owner == rewrite.old.rpartition(".")[0] or "()" in ref.name:
        yield module.document.edit(end - len(node.attr), end, last)
    elif (
        rewrite.new.partition(".")[0] == ref.name.partition(".")[0]
        and ref.name == module.source(node)
        and owner.count(".") == 0
    ):
        yield module.replace(node, rewrite.new)
    else:
        name, needed = statements.spelled(project, module, rewrite.new, node)
        yield from (module.replace(node, name), *needed)


def _only_called(module: Module, node: ast.expr) -> ast.stmt | None:
    call = module.parents[node]
    statement = module.parents[call]
    return statement if getattr(call, "func", None) is node and isinstance(statement, ast.Expr) else None

"""The `Insert` and `Parameter` operations."""

import ast
from collections.abc import Iterator

from triage.rewrite import statements
from triage.rewrite.documents import Edit
from triage.rewrite.modules import Module
from triage.rewrite.names import Ref, names_of
from triage.rewrite.operations import Insert, Parameter
from triage.rewrite.patterns import matches
from triage.rewrite.places import calls_of, is_at, modules_for
from triage.rewrite.project import Project
from triage.rewrite.templates import fill, values_at


def inserted(project: Project, rewrite: Insert) -> Iterator[Edit]:
    for module in modules_for(project, rewrite):
        for anchor in _anchors(project, module, rewrite):
            values, sources = values_at(project, module, anchor, rewrite)
            statement = own = module.statement(anchor)
            for source in sources:
                beside = (node for node in (source, *module.ancestors(source)) if node in module.block(own))
                statement = max([statement, *beside], key=module.span)
            code = fill(rewrite.code, values)
            if code is None or (code and _is_there(module, statement, code)):
                continue
            is_after = bool(rewrite.after) or statement is not own
            edit = (statements.after if is_after else statements.before)(module, statement, code) if code else None
            if code and (not edit or (is_after and isinstance(statement, ast.Return))):
                continue
            yield from (item for line in rewrite.imports for item in statements.imports(module, line, statement))
            yield from filter(None, [edit])


def _anchors(project: Project, module: Module, rewrite: Insert) -> list[ast.AST]:
    pattern = rewrite.after or rewrite.before
    if pattern != "*":
        return list(calls_of(project, module, pattern, rewrite))
    found = [node for node in module.parents if isinstance(node, ast.stmt) and is_at(rewrite, module, node)]
    if rewrite.line is None or not found:
        return []
    value = getattr(found[-1], "value", None)
    return [value if isinstance(value, ast.Call) else found[-1]]


def _is_there(module: Module, statement: ast.stmt, code: str) -> bool:
    """Among the neighbours. The same line far away may be about an earlier object of the same name."""
    block, wanted = module.block(statement), [ast.dump(node) for node in ast.parse(code).body]
    position, reach = block.index(statement), len(wanted) + 4
    return set(wanted) <= {ast.dump(node) for node in block[max(position - reach, 0) : position + reach + 1]}


def with_parameter(project: Project, rewrite: Parameter) -> Iterator[Edit]:
    for module in modules_for(project, rewrite):
        for method in module.nodes(ast.FunctionDef):
            owner, arguments = module.parents[method], method.args
            if not isinstance(owner, ast.ClassDef) or not is_at(rewrite, module, method):
                continue
            names = list(names_of(project, Ref(f".{method.name}", module, owner)))
            taken = [item.arg for item in (*arguments.args, *arguments.kwonlyargs)]
            if not matches(rewrite.method, names) or rewrite.name in taken or arguments.vararg or not arguments.args:
                continue
            end = max(module.span(node)[1] for node in (*arguments.args, *arguments.defaults))
            yield module.document.edit(end, end, f", {rewrite.name}=None")
            for call in module.nodes(ast.Call):
                is_super = getattr(call.func, "attr", "") == method.name and module.source(call).startswith("super(")
                if is_super and rewrite.forward and module.scope(call) is method:
                    is_next = not call.keywords and len(call.args) == len(arguments.args) - 1
                    yield statements.with_argument(
                        module, call, rewrite.name if is_next else f"{rewrite.name}={rewrite.name}"
                    )
            first = method.body[min(ast.get_docstring(method) is not None, len(method.body) - 1)]
            yield from filter(None, [statements.before(module, first, rewrite.code) if rewrite.code else None])

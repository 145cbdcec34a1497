"""The `Insert`, `Replace` and `Parameter` operations."""

import ast
import re
from collections.abc import Iterator
from string import Template

from triage.rewrite import statements
from triage.rewrite.documents import Edit
from triage.rewrite.modules import Module
from triage.rewrite.names import Ref, names_of
from triage.rewrite.operations import Insert, Parameter, Replace
from triage.rewrite.patterns import matches
from triage.rewrite.places import calls_of, is_at, modules_for
from triage.rewrite.project import Project
from triage.rewrite.templates import bracketed, fill, values_at

_HOLE = "_hole_"
_TIGHT = (ast.Attribute, ast.BinOp, ast.UnaryOp, ast.Compare, ast.BoolOp, ast.Subscript, ast.Starred)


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


def replaced(project: Project, rewrite: Replace) -> Iterator[Edit]:
    pattern, result = _pattern(rewrite.old), _pattern(rewrite.new)
    if pattern is None:
        return
    for module in modules_for(project, rewrite):
        nodes = [node for node in module.nodes(type(pattern)) if _fits(module, pattern, node, {})]
        for node in nodes:
            holes: dict[str, str] = {}
            around = (node, *list(module.ancestors(node))[:6])
            # What a run has written already may hold the pattern again, as `$x.float().numpy()` does.
            if not is_at(rewrite, module, node) or any(_is_result(module, result, item) for item in around):
                continue
            if any(outer in nodes for outer in module.ancestors(node)) or (
                module.enclosing(node, ast.JoinedStr) and '"' in rewrite.new
            ):
                continue
            _fits(module, pattern, node, holes)
            rest = holes.pop("...", "")
            template = re.sub(r"(, *)?\.\.\.(?=\))", rf"\1**{_HOLE}" if rest else "", rewrite.new)
            code = fill(template, values_at(project, module, node, rewrite)[0] | holes)
            if code is not None:
                if isinstance(node, ast.expr) and isinstance(module.parents[node], _TIGHT):
                    code = bracketed(code)
                indent = module.document.indent_at(module.span(node)[0]) if "\n" in rewrite.new else ""
                yield module.replace(node, (code or "pass").replace("\n", f"\n{indent}").replace(f"**{_HOLE}", rest))
                yield from (edit for line in rewrite.imports for edit in statements.imports(module, line, node))


def _pattern(text: str) -> ast.AST | None:
    try:
        [node] = ast.parse(Template(text).safe_substitute(_Holes())).body
    except (SyntaxError, ValueError):
        return None
    return node.value if isinstance(node, ast.Expr) else node


class _Holes(dict[str, str]):
    def __missing__(self, name: str) -> str:
        return _HOLE + name


def _is_result(module: Module, result: ast.AST | None, node: ast.AST) -> bool:
    return result is not None and _fits(module, result, node, {}) and _size(result) > 1 + _holes(result)


def _size(node: ast.AST) -> int:
    return sum(isinstance(part, ast.expr | ast.stmt) for part in ast.walk(node))


def _holes(node: ast.AST) -> int:
    return sum(getattr(part, "id", "").startswith(_HOLE) for part in ast.walk(node))


def _fits(module: Module, pattern: object, node: object, holes: dict[str, str]) -> bool:
    if isinstance(pattern, ast.Name) and pattern.id.startswith(_HOLE):
        text = module.source(node) if isinstance(node, ast.expr) and not isinstance(node, ast.Starred) else None
        return text is not None and holes.setdefault(pattern.id.removeprefix(_HOLE), text) == text
    if type(pattern) is not type(node):
        return isinstance(pattern, ast.expr_context)
    if isinstance(pattern, ast.Call) and isinstance(node, ast.Call) and pattern.args:
        *named, last = pattern.args
        if getattr(last, "value", None) is ...:
            if not (
                _fits(module, pattern.func, node.func, holes) and _fits(module, named, node.args[: len(named)], holes)
            ):
                return False
            rest = sorted(map(module.span, [*node.args[len(named) :], *node.keywords]))
            holes["..."] = module.code[rest[0][0] : rest[-1][1]] if rest else ""
            return True
    if isinstance(pattern, ast.AST):
        names = (name for name in pattern._fields if name != "kind")
        return all(_fits(module, getattr(pattern, name, None), getattr(node, name, None), holes) for name in names)
    if isinstance(pattern, list) and isinstance(node, list):
        return len(pattern) == len(node) and all(
            _fits(module, *pair, holes) for pair in zip(pattern, node, strict=True)
        )
    return pattern == node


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
                    yield statements.with_argument(module, call, f"{rewrite.name}={rewrite.name}")
            first = method.body[min(ast.get_docstring(method) is not None, len(method.body) - 1)]
            yield from filter(None, [statements.before(module, first, rewrite.code) if rewrite.code else None])

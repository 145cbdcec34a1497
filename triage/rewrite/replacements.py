"""The `Replace` operation."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace
from string import Template

from triage.rewrite import statements
from triage.rewrite.documents import Edit
from triage.rewrite.modules import Module
from triage.rewrite.operations import Replace
from triage.rewrite.places import is_at, modules_for
from triage.rewrite.project import Project
from triage.rewrite.slots import without_statement
from triage.rewrite.templates import bracketed, fill, values_at

_HOLE, _REST = "_hole_", "..."
_TIGHT = (ast.Attribute, ast.BinOp, ast.UnaryOp, ast.Compare, ast.BoolOp, ast.Starred, ast.IfExp)
_Holes = dict[str, list[ast.AST]]


def edits(project: Project, rewrite: Replace) -> Iterator[Edit]:
    pattern, result = _pattern(rewrite.old), _pattern(rewrite.new)
    if pattern is None:
        return
    # New code can hold the pattern again, as `$x.float().numpy()` holds `$x.numpy()`. It is not replaced twice.
    regrows = result is not None and any(_fits(pattern, part, {}) for part in ast.walk(result))
    for module in modules_for(project, rewrite):
        nodes = [
            node for node in module.nodes(type(pattern)) if _fits(pattern, node, {}) and is_at(rewrite, module, node)
        ]
        for node in nodes:
            outer = list(module.ancestors(node))
            is_done = regrows and any(_fits(result, item, {}) for item in (node, *outer))
            if not is_done and not any(item in nodes for item in outer):
                yield from _replaced(project, module, node, pattern, rewrite)


def _replaced(project: Project, module: Module, node: ast.AST, pattern: ast.AST, rewrite: Replace) -> Iterator[Edit]:
    holes: _Holes = {}
    _fits(pattern, node, holes)
    spans = {name: sorted(map(module.span, parts)) for name, parts in holes.items() if parts}
    texts = {name: module.code[found[0][0] : found[-1][1]] for name, found in spans.items()}
    rest = texts.pop(_REST, "")
    # Where only the callee changes, its arguments keep their layout and comments.
    if isinstance(node, ast.Call) and all(text.endswith("(...)") for text in (rewrite.old, rewrite.new)):
        node, rewrite = node.func, replace(rewrite, new=rewrite.new.removesuffix("(...)"))
    dots = r"(, *)?\.\.\.(?=\))"
    template = re.sub(dots, rf"\1**{_HOLE}" if rest else "", rewrite.new)
    code = fill(template, values_at(project, module, node, rewrite)[0] | texts)
    if code is None:
        return
    if not code and isinstance(node, ast.stmt):
        yield without_statement(module, node)
        return
    parent, start = module.parents[node], module.span(node)[0]
    is_head = isinstance(parent, ast.Call | ast.Subscript) and module.span(parent)[0] == start
    is_operand = is_head or isinstance(parent, _TIGHT)
    code = bracketed(code) if isinstance(node, ast.expr) and is_operand else code or "pass"
    if "\n" in rewrite.new:
        code = code.replace("\n", f"\n{module.document.indent_at(start)}")
    # Comments inside a replaced block go above what replaces it.
    comments = re.findall(r"^[ \t]*(#[^\r\n]*)", module.source(node), re.MULTILINE) if hasattr(node, "body") else []
    above = "".join(
        f"{comment}\n{module.document.indent_at(start)}" for comment in comments if comment not in code + rest
    )
    yield module.replace(node, above + code.replace(f"**{_HOLE}", rest))
    yield from (edit for line in rewrite.imports for edit in statements.imports(module, line, node))


def _pattern(text: str) -> ast.AST | None:
    template = Template(text)
    try:
        [node] = ast.parse(template.safe_substitute({name: _HOLE + name for name in template.get_identifiers()})).body
    except (SyntaxError, ValueError):
        return None
    return node.value if isinstance(node, ast.Expr) else node


def _fits(pattern: object, node: object, holes: _Holes) -> bool:
    if isinstance(pattern, ast.Name) and pattern.id.startswith(_HOLE):
        if not isinstance(node, ast.expr) or isinstance(node, ast.Starred):
            return False
        [first] = holes.setdefault(pattern.id.removeprefix(_HOLE), [node])
        return first is node or ast.unparse(first) == ast.unparse(node)
    if type(pattern) is not type(node):
        return isinstance(pattern, ast.expr_context)
    if isinstance(pattern, ast.Call) and isinstance(node, ast.Call) and pattern.args:
        *named, last = pattern.args
        if getattr(last, "value", None) is ...:
            holes[_REST] = [*node.args[len(named) :], *node.keywords]
            return _fits(pattern.func, node.func, holes) and _fits(named, node.args[: len(named)], holes)
    if isinstance(pattern, ast.AST):
        names = (name for name in pattern._fields if name != "kind")
        return all(_fits(getattr(pattern, name, None), getattr(node, name, None), holes) for name in names)
    if isinstance(pattern, list) and isinstance(node, list):
        return len(pattern) == len(node) and all(
            _fits(one, other, holes) for one, other in zip(pattern, node, strict=True)
        )
    return pattern == node

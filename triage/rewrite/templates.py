"""Filling a rewrite's template with the user's own names."""

import ast
from collections.abc import Mapping
from string import Template

from triage.rewrite.modules import Module
from triage.rewrite.names import argument
from triage.rewrite.operations import Templated
from triage.rewrite.places import calls_of
from triage.rewrite.project import Project
from triage.rewrite.slots import as_code, literal

_ATOMS = (ast.Name, ast.Attribute, ast.Call, ast.Subscript, ast.Constant, ast.List, ast.Dict, ast.JoinedStr)


def fill(template: str, values: Mapping[str, str]) -> str | None:
    """None if a name is missing. Literals are folded: `"a" if True else "b"` and `str("a")` are `"a"`."""
    whole = template.removeprefix("$")
    if whole in values:
        return values[whole]
    try:
        code = Template(template).substitute({name: bracketed(value) for name, value in values.items()})
        node = ast.parse(code).body[0] if code else None
    except (KeyError, ValueError, SyntaxError):
        return None
    value = getattr(node, "value", None)
    is_cast = isinstance(value, ast.Call) and getattr(value.func, "id", "") == "str" and len(value.args) == 1
    if is_cast and (isinstance(text := value.args[0], ast.JoinedStr) or isinstance(literal(text), str)):  # type: ignore[union-attr]
        return code.replace(ast.get_source_segment(code, value) or "", ast.get_source_segment(code, text) or "")  # type: ignore[arg-type]
    choice = node.value if isinstance(node, ast.Expr) else None
    if isinstance(choice, ast.IfExp) and (test := literal(choice.test)) is not ...:
        chosen = choice.body if test else choice.orelse
        return ast.get_source_segment(code, chosen) or as_code(literal(chosen))
    return code


def bracketed(code: str) -> str:
    try:
        is_atom = isinstance(ast.parse(code, mode="eval").body, _ATOMS)
    except SyntaxError:
        is_atom = False
    return code if is_atom else f"({code})"


def target_of(module: Module, call: ast.Call) -> ast.expr | None:
    """What a call's result is assigned to, also after `.to(device)` and the like."""
    node: ast.AST = call
    while isinstance(parent := module.parents[node], ast.Attribute) and isinstance(module.parents[parent], ast.Call):
        node = module.parents[parent]
    target = parent.targets[0] if isinstance(parent, ast.Assign) else getattr(parent, "target", None)
    return target if isinstance(target, ast.Name | ast.Attribute) and getattr(parent, "value", None) is node else None


def values_at(
    project: Project, module: Module, node: ast.AST, rewrite: Templated
) -> tuple[dict[str, str], list[ast.stmt]]:
    """The placeholders beside a node, and the statements that assign the rewrite's `names`."""
    values: dict[str, str] = {}
    if isinstance(node, ast.Call):
        parts = {f"arg{position}": argument(node, "", position) for position in range(len(node.args))}
        parts |= {f"arg_{keyword.arg}": keyword.value for keyword in node.keywords if keyword.arg}
        parts |= {"target": target_of(module, node), "receiver": getattr(node.func, "value", None)}
        values = {name: module.source(part) for name, part in parts.items() if part}
    sources = []
    for name, pattern in rewrite.names.items():
        targets = filter(None, (target_of(module, call) for call in calls_of(project, module, pattern)))
        visible = [target for target in targets if _is_visible(module, target, node)]
        earlier = [target for target in visible if module.span(target) <= module.span(node)]
        if chosen := earlier[-1:] or visible[:1]:
            values[name] = module.source(chosen[0])
            sources.append(module.statement(chosen[0]))
    return values, sources


def _is_visible(module: Module, target: ast.expr, node: ast.AST) -> bool:
    if isinstance(target, ast.Attribute):
        return module.enclosing(target, ast.ClassDef) is module.enclosing(node, ast.ClassDef)
    return module.scope(target) in module.ancestors(node)

"""The names that one source file defines, as facts that `resolve` follows across files.

A fact is a symbol and a description, whose first word is its kind:

    load           def path cache ** @wraps     parameters, `**` if it takes any keyword, decorators
    load           renamed directory path       a decorator maps the old keyword to the new one
    Trainer        class Base @dataclass        bases, decorators
    Trainer.train  def self
    Trainer.args   field | value                an annotated class attribute | any other attribute
    Dataset        import .data Dataset         `import os.path as p` is `import os.path`
    *              import .models
    Dataset        exported                     listed in `__all__`
    Dataset        lazy                         listed in a lazy package's table
    TABLE[key]     value                        a key of one of `TABLES`
"""

import ast
import re
from collections.abc import Iterator

from triage.releases.lines import SCOPES, children

Fact = tuple[str, str]
Function = ast.FunctionDef | ast.AsyncFunctionDef

MODEL_TYPES = "CONFIG_MAPPING_NAMES"
TABLES = (MODEL_TYPES,)
_LAZY_TABLES = ("_import_structure", "_SUBMOD_ATTRS", "__getattr__")
_REGISTERS_ATTRIBUTE = ("register_buffer", "register_parameter", "add_module")


def facts_of(tree: ast.Module, source: list[str], is_package: bool) -> set[Fact]:
    facts: set[Fact] = set()
    for node in _statements(tree, lazy=is_package):
        if isinstance(node, ast.Delete):
            deleted = {target.id for target in node.targets if isinstance(target, ast.Name)}
            facts = {fact for fact in facts if fact[0] not in deleted}
        else:
            facts.update(_definitions(node, "", source), _imports(node), _listed(node, source))
    return facts


def _statements(parent: ast.AST, lazy: bool = False) -> Iterator[ast.AST]:
    """A scope's statements, in every branch. A lazy package lists its real names under `if TYPE_CHECKING`."""
    for node in children(parent):
        yield node
        if isinstance(node, ast.If) and not lazy and _last_name(node.test) == "TYPE_CHECKING":
            yield from _statements(ast.Module(node.orelse, []))
        elif hasattr(node, "body") and not isinstance(node, SCOPES):
            yield from _statements(node, lazy)


def _definitions(node: ast.AST, prefix: str, source: list[str]) -> Iterator[Fact]:
    if isinstance(node, ast.ClassDef):
        bases = [ast.unparse(base).partition("[")[0].replace(" ", "") for base in node.bases]
        yield prefix + node.name, " ".join(["class", *bases, *_decorators(node)])
        for member in _statements(node):
            yield from _definitions(member, f"{prefix}{node.name}.", source)
    elif isinstance(node, Function):
        yield from _signature(node, prefix + node.name, source)
        if prefix:
            yield from ((prefix + name, "value") for name in _instance_attributes(node))
    else:
        kind = "field" if prefix and isinstance(node, ast.AnnAssign) else "value"
        yield from ((prefix + target.id, kind) for target in _targets(node) if isinstance(target, ast.Name))


def _signature(node: Function, symbol: str, source: list[str]) -> Iterator[Fact]:
    words = [argument.arg for argument in (*node.args.args, *node.args.kwonlyargs)]
    if node.args.kwarg:
        body = "\n".join(source[node.lineno : node.end_lineno])
        taken = re.findall(rf"""{node.args.kwarg.arg}(?:\.pop\(|\.get\(|\[)\s*["'](\w+)["']""", body)
        words += [*dict.fromkeys(taken), "**"]
    for decorator in node.decorator_list:
        if isinstance(decorator, ast.Call) and _last_name(decorator) == "deprecate_kwarg":
            named = {keyword.arg: _string(keyword.value) for keyword in decorator.keywords}
            old = _string(decorator.args[0]) if decorator.args else named.get("old_name")
            if old:
                words.append(old)
            if old and named.get("new_name"):
                yield symbol, f"renamed {old} {named['new_name']}"
    yield symbol, " ".join(["def", *words, *_decorators(node)])


def _instance_attributes(method: Function) -> Iterator[str]:
    for node in _statements(method):
        for target in _targets(node):
            if isinstance(target, ast.Attribute) and isinstance(target.value, ast.Name) and target.value.id == "self":
                yield target.attr
        call = node.value if isinstance(node, ast.Expr) else None
        if isinstance(call, ast.Call) and call.args and _last_name(call) in _REGISTERS_ATTRIBUTE:
            yield from filter(None, [_string(call.args[0])])


def _imports(node: ast.AST) -> Iterator[Fact]:
    if isinstance(node, ast.Import):
        for alias in node.names:
            module = alias.name if alias.asname else alias.name.partition(".")[0]
            yield alias.asname or module, f"import {module}"
    elif isinstance(node, ast.ImportFrom):
        module = "." * node.level + (node.module or "")
        for alias in node.names:
            yield alias.asname or alias.name, f"import {module} {alias.name}".removesuffix(" *")


def _listed(node: ast.AST, source: list[str]) -> Iterator[Fact]:
    """Names that are spelled as strings: in `__all__`, in a lazy package's import table, or as keys of a table."""
    if not isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign | ast.Expr):
        return
    subject = re.split(r"\W", source[node.lineno - 1].lstrip(), maxsplit=1)[0]
    if subject not in ("__all__", *_LAZY_TABLES, *TABLES):
        return
    for part in ast.walk(node):
        if subject in TABLES:
            keys = part.keys if isinstance(part, ast.Dict) else part.elts[:1] if isinstance(part, ast.Tuple) else []
            yield from ((f"{subject}[{key}]", "value") for key in map(_string, keys) if key)
        elif isinstance(part, ast.List | ast.Tuple):
            kind = "exported" if subject == "__all__" else "lazy"
            yield from ((name, kind) for name in map(_string, part.elts) if name)


def _targets(node: ast.AST) -> Iterator[ast.expr]:
    targets = node.targets if isinstance(node, ast.Assign) else [node.target] if isinstance(node, ast.AnnAssign) else []
    for target in targets:
        yield from target.elts if isinstance(target, ast.Tuple | ast.List) else [target]


def _decorators(node: Function | ast.ClassDef) -> list[str]:
    return [f"@{_last_name(decorator)}" for decorator in node.decorator_list]


def _last_name(node: ast.expr) -> str:
    """`c` for `a.b.c` and for `a.b.c(...)`."""
    if isinstance(node, ast.Call):
        return _last_name(node.func)
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def _string(node: ast.expr | None) -> str:
    """A string literal that could be a name or a key; otherwise empty."""
    value = node.value if isinstance(node, ast.Constant) else None
    return value if isinstance(value, str) and re.fullmatch(r"[\w.-]+", value) else ""

"""The names that one source file defines, as facts that `resolve` follows across files.

A fact is a symbol and a description, whose first word is its kind:

    load           def path cache ** @wraps     parameters, `**` if it takes any keyword, decorators
    load           args 1 2 mode                fewest and most positional arguments, required keyword-only ones
    load           uses torch.nn Linear         its body imports a name from another package
    load           renamed directory path       a decorator maps the old keyword to the new one
    Trainer        class Base @dataclass        bases, decorators
    Trainer.train  def self
    Trainer.args   field | value                an annotated class attribute | any other attribute
    Dataset        import .data Dataset         `import os.path as p` is `import os.path`
    Dataset        guarded is_ready()           the import lies under this `if`, or under `try`
    *              import .models
    Dataset        exported                     listed in `__all__`
    Dataset        lazy                         listed in a lazy package's table
    TABLE[key]     value                        a key of a `*_MAPPING_NAMES` table or of one of `TABLES`
    [key]          value                        a choice: a key of any other large dictionary, or a registered name
    trainer.nnodes key                          in a YAML config, a key with those above it (see `yaml_keys`)
"""

import ast
import re
from collections.abc import Iterator

from triage.releases.lines import SCOPES, children

Fact = tuple[str, str]
Function = ast.FunctionDef | ast.AsyncFunctionDef

MODEL_TYPES = "CONFIG_MAPPING_NAMES"
TEMPLATES = "TEMPLATES"
TABLES = ("ROPE_INIT_FUNCTIONS", "ALL_ATTENTION_FUNCTIONS", "ACT2CLS", "AUTO_QUANTIZER_MAPPING", "_global_mapping")
_TABLE_SUFFIX = "_MAPPING_NAMES"
_FEWEST_CHOICES, _MOST_CHOICES = 4, 600
_LONGEST_GUARD = 120
_LAZY_TABLES = ("_import_structure", "_SUBMOD_ATTRS", "__getattr__")
_REGISTERS_ATTRIBUTE = ("register_buffer", "register_parameter", "add_module")


def facts_of(tree: ast.Module, source: list[str], path: str) -> set[Fact]:
    """`path` is the file's, from the import root."""
    facts = set(_guards(tree, ""))
    root = path.partition("/")[0]
    for node in _statements(tree, lazy="/__init__." in path):
        if isinstance(node, ast.Delete):
            deleted = {target.id for target in node.targets if isinstance(target, ast.Name)}
            facts = {fact for fact in facts if fact[0] not in deleted}
        else:
            facts.update(_definitions(node, "", source, root), _imports(node), _listed(node, source))
            facts.update((f"[{choice}]", "value") for choice in _choices(node, source) if choice)
    return facts


def _statements(parent: ast.AST, lazy: bool = False) -> Iterator[ast.AST]:
    """A scope's statements, in every branch. A lazy package lists its real names under `if TYPE_CHECKING`."""
    for node in children(parent):
        yield node
        if isinstance(node, ast.If) and not lazy and _last_name(node.test) == "TYPE_CHECKING":
            yield from _statements(ast.Module(node.orelse, []))
        elif hasattr(node, "body") and not isinstance(node, SCOPES):
            yield from _statements(node, lazy)


def _definitions(node: ast.AST, prefix: str, source: list[str], root: str) -> Iterator[Fact]:
    if isinstance(node, ast.ClassDef):
        bases = [ast.unparse(base).partition("[")[0].replace(" ", "") for base in node.bases]
        yield prefix + node.name, " ".join(["class", *bases, *_decorators(node)])
        for member in _statements(node):
            yield from _definitions(member, f"{prefix}{node.name}.", source, root)
            yield from _listed(member, source) if isinstance(member, ast.Assign) and _is_table(member, source) else ()
    elif isinstance(node, Function):
        yield from _signature(node, prefix + node.name, source)
        yield prefix + node.name, _arity(node.args)
        for inner in _statements(node):
            if isinstance(inner, ast.ImportFrom):
                if not inner.level and inner.module and inner.module.partition(".")[0] != root:
                    yield from ((prefix + node.name, f"uses {inner.module} {alias.name}") for alias in inner.names)
            elif prefix:
                yield from ((prefix + name, "value") for name in _instance_attributes(inner))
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


def _arity(arguments: ast.arguments) -> str:
    most = len(arguments.posonlyargs) + len(arguments.args)
    keywords = zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
    required = [argument.arg for argument, default in keywords if default is None]
    return " ".join(["args", str(most - len(arguments.defaults)), "*" if arguments.vararg else str(most), *required])


def _instance_attributes(node: ast.AST) -> Iterator[str]:
    for target in _targets(node):
        if isinstance(target, ast.Attribute) and isinstance(target.value, ast.Name) and target.value.id == "self":
            yield target.attr
    call = node.value if isinstance(node, ast.Expr) else None
    if isinstance(call, ast.Call) and call.args and _last_name(call) in _REGISTERS_ATTRIBUTE:
        yield from filter(None, [_string(call.args[0])])


def _guards(parent: ast.AST, guard: str) -> Iterator[Fact]:
    """The innermost condition of each import. `else` keeps the one outside it, and `TYPE_CHECKING` is none."""
    for node in children(parent):
        if isinstance(node, ast.If):
            if _last_name(node.test) != "TYPE_CHECKING":
                condition = re.sub(r"\s+", "", ast.unparse(node.test))[:_LONGEST_GUARD]
                yield from _guards(ast.Module(node.body, []), condition)
            yield from _guards(ast.Module(node.orelse, []), guard)
        elif isinstance(node, ast.Try):
            yield from _guards(node, "try")
        elif guard:
            yield from ((symbol, f"guarded {guard}") for symbol, _ in _imports(node))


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
    subject = _subject(node, source)
    if subject.lstrip("_") == "register_template" and isinstance(node.value, ast.Call):
        names = (_string(keyword.value) for keyword in node.value.keywords if keyword.arg == "name")
        yield from ((f"{TEMPLATES}[{name}]", "value") for name in names if name)
    elif _is_table(node, source):
        yield from ((f"{subject}[{key}]", "value") for key in _keys(node) if key)
    elif subject in ("__all__", *_LAZY_TABLES):
        kind = "exported" if subject == "__all__" else "lazy"
        for part in ast.walk(node):
            if isinstance(part, ast.List | ast.Tuple):
                yield from ((name, kind) for name in map(_string, part.elts) if name)


def _choices(node: ast.AST, source: list[str]) -> Iterator[str]:
    """What a user can select by name. A dictionary with very many keys is generated data."""
    value = node.value if isinstance(node, ast.Assign | ast.AnnAssign | ast.Expr) else None
    keys = value.keys if isinstance(value, ast.Dict) else []
    if isinstance(node, ast.stmt) and _FEWEST_CHOICES <= len(keys) <= _MOST_CHOICES:
        yield from () if _is_table(node, source) or _subject(node, source) in _LAZY_TABLES else map(_choice, keys)
    for call in (value, *getattr(node, "decorator_list", ())):
        if isinstance(call, ast.Call) and _last_name(call).lstrip("_").startswith("register"):
            first = call.args[0] if call.args else None
            # As in `register_model(ModelMeta(ModelType.qwen, ...))`.
            yield _choice(first.args[0] if isinstance(first, ast.Call) and first.args else first)
            yield from (_choice(keyword.value) for keyword in call.keywords if keyword.arg == "name")


def _choice(node: ast.expr | None) -> str:
    """A string, or a member of a class of constants."""
    is_member = isinstance(node, ast.Attribute) and _last_name(node.value)[:1].isupper()
    return _last_name(node) if node and is_member else _string(node)


def _subject(node: ast.stmt, source: list[str]) -> str:
    return re.split(r"\W", source[node.lineno - 1].lstrip(), maxsplit=1)[0]


def _is_table(node: ast.stmt, source: list[str]) -> bool:
    subject = _subject(node, source)
    return subject in TABLES or subject.endswith(_TABLE_SUFFIX)


def _keys(node: ast.AST) -> Iterator[str]:
    """Of a dictionary or of a list of pairs. Their values are not searched."""
    if isinstance(node, ast.Dict):
        yield from map(_string, node.keys)
    elif isinstance(node, ast.Tuple):
        yield from map(_string, node.elts[:1])
    else:
        for child in ast.iter_child_nodes(node):
            yield from _keys(child)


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

"""What an expression refers to: through imports, aliases, assignments, annotations and the project's other files."""

import ast
import builtins
import functools
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass

from triage.packages import providing
from triage.rewrite.modules import Binding, Function, Module
from triage.rewrite.patterns import matches, short
from triage.rewrite.project import Project

_DEEPEST, _MOST_BASES = 20, 40
_PARSES = re.compile(r"\(\)\.parse(?:_args_into_dataclasses|_json_file|_yaml_file|_dict|_args_and_config)$")


@dataclass(frozen=True)
class Ref:
    """`transformers.Trainer().train` is a method of an instance. With a `module`, the name follows the user's own."""

    name: str
    module: Module | None = None
    node: ast.ClassDef | Function | None = None
    """The user's class or function. None for the module itself."""

    def then(self, suffix: str) -> "Ref":
        return Ref(self.name + suffix, self.module, self.node)


def resolve(project: Project, module: Module, node: ast.AST, depth: int = 0) -> Ref | None:
    """None where it is not known, or could be either of two things."""
    if node not in module.resolved:
        module.resolved[node] = None  # An assignment in a loop can depend on itself.
        module.resolved[node] = _resolve(project, module, node, depth + 1) if depth < _DEEPEST else None
    found: Ref | None = module.resolved[node]
    return found


def _resolve(project: Project, module: Module, node: ast.AST, depth: int) -> Ref | None:
    if isinstance(node, ast.Name):
        return _bound(project, module, node.id, module.reaching(node.id, node), depth)
    if isinstance(node, ast.Attribute):
        owner = resolve(project, module, node.value, depth)
        return member(project, owner, node.attr, depth) if owner else None
    if isinstance(node, ast.Call):
        callee = resolve(project, module, node.func, depth)
        if callee == Ref("builtins.super") and (own := module.enclosing(node, ast.ClassDef)):
            return Ref(".super()", module, own)
        if callee and callee.module and isinstance(callee.node, Function) and not callee.name:
            return _returned(project, callee.module, callee.node, None, depth)
        return callee.then("()") if callee else None
    if isinstance(node, ast.alias):
        return _imported(project, module, node, depth)
    return None


def member(project: Project, owner: Ref, name: str, depth: int = 0) -> Ref | None:
    module = owner.module
    if module and owner.node is None and not owner.name:
        if (bindings := module.bindings.get((module.tree, name))) and (
            found := _bound(project, module, name, bindings, depth + 1)
        ):
            return found
        path = project.imported(name, module.path, 1) if module.path.endswith("__init__.py") else None
        return _own_module(project, path) if path else None
    if module and owner.node and owner.name == "()" and (bindings := module.bindings.get((owner.node, f"self.{name}"))):
        return _bound(project, module, name, bindings, depth)
    return owner.then(f".{name}")


def _bound(project: Project, module: Module, name: str, bindings: list[Binding], depth: int) -> Ref | None:
    if not bindings:
        stars = module.bindings.get((module.tree, "*"), [])
        if hasattr(builtins, name):
            return Ref(f"builtins.{name}")
        sources = [resolve(project, module, star.node, depth) for star in stars]
        own = (member(project, source, name, depth) for source in reversed(sources) if source and source.module)
        # Of two libraries, either may have the name.
        others = {item for item in sources if not item or not (item.module or item.name in sys.stdlib_module_names)}
        library = others.pop() if len(others) == 1 else None
        return next(filter(None, own), library.then(f".{name}") if library else None)
    if len(bindings) == 1:
        return _meaning(project, module, bindings[0], depth)
    meaningful = (item for item in bindings if not (isinstance(item.value, ast.Constant) and item.value.value is None))
    found = {_meaning(project, module, binding, depth) for binding in meaningful}
    return found.pop() if len(found) == 1 else None


def _meaning(project: Project, module: Module, binding: Binding, depth: int) -> Ref | None:
    node, value = binding.node, binding.value
    if isinstance(node, ast.ClassDef | Function):
        return Ref("", module, node)
    if isinstance(node, ast.arg):
        owner = module.parents[module.parents[module.parents[node]]]
        if node.arg == "self" and isinstance(owner, ast.ClassDef):
            return Ref("()", module, owner)
        if node.annotation is None:
            return _passed(project, module, node, depth)
        annotated = resolve(project, module, node.annotation, depth)
        return annotated.then("()") if annotated and not annotated.name.startswith("typing.") else None
    if value is None:
        return resolve(project, module, node, depth) if isinstance(node, ast.alias) else None
    if isinstance(value, ast.Subscript) and isinstance(position := getattr(value.slice, "value", None), int):
        return _unpacked(project, module, value.value, position, depth) if binding.position is None else None
    if binding.position is not None:
        return _unpacked(project, module, value, binding.position, depth)
    return resolve(project, module, value, depth)


def _passed(project: Project, module: Module, parameter: ast.arg, depth: int) -> Ref | None:
    """What the file's own calls all pass for a parameter of one of its top-level functions."""
    function = module.parents[module.parents[parameter]]
    is_plain = isinstance(function, Function) and module.parents[function] is module.tree
    if not isinstance(function, Function) or not is_plain or parameter not in function.args.args:
        return None
    calls = (module.parents[use] for use in module.uses.get(function.name, ()))
    position = function.args.args.index(parameter)
    values = [argument(call, parameter.arg, position) if isinstance(call, ast.Call) else None for call in calls]
    found = {resolve(project, module, value, depth) if value else None for value in values}
    return found.pop() if len(found) == 1 else None


def argument(call: ast.Call, name: str, position: int | None = None) -> ast.expr | None:
    if position is not None and position < len(call.args):
        is_plain = not any(isinstance(item, ast.Starred) for item in call.args[: position + 1])
        return call.args[position] if is_plain else None
    return next((keyword.value for keyword in call.keywords if keyword.arg == name), None)


def _unpacked(project: Project, module: Module, value: ast.expr, position: int, depth: int) -> Ref | None:
    callee = resolve(project, module, value.func, depth) if isinstance(value, ast.Call) else None
    if callee and callee.module and isinstance(callee.node, Function) and not callee.name:
        return _returned(project, callee.module, callee.node, position, depth)
    if callee and _PARSES.search(callee.name) and isinstance(value, ast.Call) and isinstance(value.func, ast.Attribute):
        parser = assigned(module, value.func.value)
        classes = dataclasses_of(project, module, parser) if isinstance(parser, ast.Call) else []
        found = classes[position] if 0 <= position < len(classes) else None
        return found.then("()") if found else None
    return None


def _returned(project: Project, module: Module, function: Function, position: int | None, depth: int) -> Ref | None:
    values = [node.value for node in module.nodes(ast.Return) if module.scope(node) is function]
    if position is not None:
        values = [item.elts[position] if 0 <= position < len(getattr(item, "elts", ())) else None for item in values]  # type: ignore[union-attr]
    found = {resolve(project, module, value, depth) if value else None for value in values}
    return found.pop() if len(found) == 1 and not function.decorator_list else None


def _imported(project: Project, module: Module, alias: ast.alias, depth: int) -> Ref | None:
    statement = module.parents[alias]
    if isinstance(statement, ast.ImportFrom):
        source, level, name = statement.module or "", statement.level, alias.name
    else:
        source, level, name = alias.name if alias.asname else alias.name.partition(".")[0], 0, "*"
    if not (level or is_own(project, module, source)):
        return Ref(source if name == "*" else f"{source}.{name}")
    path = project.imported(source, module.path, level)
    owner = _own_module(project, path) if path else None
    if name == "*":
        return owner
    inner = project.imported(f"{source}.{name}".lstrip("."), module.path, level)
    return _own_module(project, inner) if inner else owner and member(project, owner, name, depth)


def is_own(project: Project, module: Module, dotted: str) -> bool:
    """Whether an absolute import finds a file of the project."""
    root = dotted.partition(".")[0]
    # A folder without `__init__.py` does not hide an installed package of its name.
    names = () if root in sys.stdlib_module_names else (root,) if _is_library(root) else (root, dotted)
    return any(project.imported(name, module.path) not in (None, module.path) for name in names)


@functools.lru_cache(1024)
def _is_library(root: str) -> bool:
    return providing(root) is not None


def _own_module(project: Project, path: str) -> Ref | None:
    module = project.module(path)
    return Ref("", module) if module else None


def assigned(module: Module, node: ast.expr) -> ast.expr:
    """The expression that a variable was last given, where there is only one. Otherwise the node itself."""
    for _ in range(_DEEPEST):
        bindings = module.reaching(node.id, node) if isinstance(node, ast.Name) else []
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "self":
            bindings = module.bindings.get((module.enclosing(node, ast.ClassDef) or node, f"self.{node.attr}"), [])
        if len(bindings) != 1 or bindings[0].value is None or bindings[0].position is not None:
            break
        node = bindings[0].value
    return node


def dataclasses_of(project: Project, module: Module, parser: ast.Call) -> list[Ref | None]:
    """The classes that an `HfArgumentParser(...)` or `TrlParser(...)` fills. Empty for any other call."""
    if not matches("transformers.HfArgumentParser|trl.TrlParser", spellings(project, module, parser.func)):
        return []
    given = [*parser.args[:1], *(item.value for item in parser.keywords if item.arg == "dataclass_types")]
    listed = assigned(module, given[0]) if given else None
    items = listed.elts if isinstance(listed, ast.Tuple | ast.List) else given
    return [resolve(project, module, item) for item in items]


def bases_of(project: Project, ref: Ref) -> list[Ref | None]:
    module, node = ref.module, ref.node
    return [resolve(project, module, base) for base in node.bases] if module and isinstance(node, ast.ClassDef) else []


def spellings(project: Project, module: Module, node: ast.expr) -> list[str]:
    """Every name that a call pattern may know a callee by, the most exact first."""
    ref = resolve(project, module, node)
    ref = ref.then(".__call__") if ref and ref.name.endswith("()") else ref
    written = []
    while isinstance(node, ast.Attribute):
        written.append(node.attr)
        node = node.value
    return [*(names_of(project, ref) if ref else ()), ".".join([getattr(node, "id", "_"), *reversed(written)])]


def names_of(project: Project, ref: Ref) -> Iterator[str]:
    waiting, seen = [ref], set[Ref]()
    while waiting and len(seen) < _MOST_BASES:
        if (ref := waiting.pop()) in seen:
            continue
        seen.add(ref)
        name = ref.name.replace(".super()", "").replace("()", "").removesuffix(".__init__")
        if ref.module is None:
            yield from dict.fromkeys([name, short(name)])
        elif ref.node:
            yield ref.node.name + name
            waiting += (base.then(name) for base in reversed(bases_of(project, ref)) if base)

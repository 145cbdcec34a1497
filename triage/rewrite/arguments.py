"""The keywords that reach a call: written in it, or through `**` from dicts, parameters and config files."""

import ast
import itertools
from dataclasses import dataclass, field

from triage.rewrite.documents import Document, Kind, kind_of
from triage.rewrite.modules import Binding, Function, Module
from triage.rewrite.names import Ref, argument, assigned, dataclasses_of, resolve, spellings
from triage.rewrite.project import Project
from triage.rewrite.shell import Command
from triage.rewrite.slots import Slot, config_slots, key_slot, keyword_slot, literal
from triage.rewrite.trees import Node

_DEEPEST = 10
_MOST_CALLERS, _MOST_CHANGES = 20, 150
_LOADERS = ("json.load", "json.loads", "yaml.safe_load", "yaml.load", "yaml.full_load", "omegaconf.OmegaConf.load")
_COPIES = ("copy.copy", "copy.deepcopy", "omegaconf.OmegaConf.to_container")


@dataclass
class Given:
    slots: list[Slot] = field(default_factory=list)
    complete: bool = True
    """False if a `**` could not be followed to the end."""
    trees: list[tuple[Document, Node]] = field(default_factory=list)

    def get(self, name: str) -> Slot | None:
        return next((slot for slot in reversed(self.slots) if slot.name == name), None)

    def __iadd__(self, other: "Given") -> "Given":
        self.slots += other.slots
        self.trees += other.trees
        self.complete &= other.complete
        return self


def given_to(project: Project, module: Module, call: ast.Call, depth: int = 0) -> Given:
    given = Given()
    for keyword in call.keywords:
        given += (
            Given([keyword_slot(module, keyword)]) if keyword.arg else _mapping(project, module, keyword.value, depth)
        )
    return given


def _mapping(project: Project, module: Module, node: ast.expr, depth: int) -> Given:
    """Each expression is followed once, however many ways lead to it."""
    if node not in module.mappings:
        module.mappings[node] = Given(complete=False)
        module.mappings[node] = _followed(project, module, node, depth)
    known = module.mappings[node]
    slots = {(slot.document.path, slot.start): slot for slot in known.slots}
    return Given(list(slots.values()), known.complete, list(dict.fromkeys(known.trees)))


def _followed(project: Project, module: Module, node: ast.expr, depth: int) -> Given:
    given, depth = Given(), depth + 1
    if depth > _DEEPEST:
        return Given(complete=False)
    if isinstance(node, ast.Dict):
        for key, value in zip(node.keys, node.values, strict=True):
            slot = key_slot(module, "dict", key, value) if isinstance(key, ast.Constant) else None
            given += (
                _mapping(project, module, value, depth) if key is None else Given([slot] if slot else [], bool(slot))
            )
    elif isinstance(node, ast.BinOp | ast.IfExp):
        for part in (node.left, node.right) if isinstance(node, ast.BinOp) else (node.body, node.orelse):
            given += _mapping(project, module, part, depth)
    elif isinstance(node, ast.Name):
        given = _variable(project, module, node.id, module.reaching(node.id, node), node, depth)
    elif isinstance(node, ast.Subscript):
        given = _part(project, _mapping(project, module, node.value, depth), literal(node.slice), depth)
    elif isinstance(node, ast.Attribute):
        owner, value = resolve(project, module, node.value), assigned(module, node)
        if owner and owner.module and not (owner.node or owner.name):
            bindings = owner.module.bindings.get((owner.module.tree, node.attr), [])
            return _variable(project, owner.module, node.attr, bindings, None, depth)
        if value is not node:
            return _mapping(project, module, value, depth)
        given = _part(project, _mapping(project, module, node.value, depth), node.attr, depth)
    else:
        given = _returned(project, module, node, depth) if isinstance(node, ast.Call) else Given(complete=False)
    return given


def _returned(project: Project, module: Module, call: ast.Call, depth: int) -> Given:
    callee, given = resolve(project, module, call.func) or Ref(""), Given()
    if callee.name in ("builtins.dict", *_COPIES):
        for first in call.args[:1]:
            given += _mapping(project, module, first, depth)
        given += given_to(project, module, call, depth) if callee.name == "builtins.dict" else Given()
        return given
    if callee.name in _LOADERS and call.args:
        named = loaded(project, module, call.args[0])
        return named if named.trees else _opened(project, "json" if callee.name.startswith("json.") else "yaml")
    if callee.module and isinstance(callee.node, Function) and not callee.name:
        for node in callee.module.nodes(ast.Return):
            if node.value and callee.module.scope(node) is callee.node:
                given += _mapping(project, callee.module, node.value, depth)
        return given
    if isinstance(call.func, ast.Attribute) and call.func.attr in ("copy", "get", "pop"):
        given = _mapping(project, module, call.func.value, depth)
        return _part(project, given, literal(call.args[0]), depth) if call.args else given
    return Given(complete=False)


def _part(project: Project, whole: Given, key: object, depth: int) -> Given:
    inner = [(document, node) for document, tree in whole.trees if (node := tree.get(key))]
    given = Given([slot for pair in inner for slot in config_slots(*pair)], bool(inner), inner)
    if (slot := whole.get(str(key))) and slot.module and slot.node:
        return _mapping(project, slot.module, slot.node, depth)
    return given


def _variable(
    project: Project, module: Module, name: str, bindings: list[Binding], use: ast.Name | None, depth: int
) -> Given:
    given = Given(complete=bool(bindings))
    for binding in bindings:
        node = binding.node
        if binding.value is not None and binding.position is None:
            given += _mapping(project, module, binding.value, depth)
        elif isinstance(node, ast.arg):
            given += Given(complete=False)
            for caller, value in passed_for(project, module, node):
                given += _mapping(project, caller, value, depth)
        elif isinstance(node, ast.alias) and isinstance(source := module.parents[node], ast.ImportFrom):
            other = project.module(project.imported(source.module or "", module.path, source.level) or "")
            found = other.bindings.get((other.tree, node.name), []) if other and depth < _DEEPEST else []
            given += _variable(project, other or module, node.name, found, None, depth + 1)
        else:
            given.complete = False
    changing = [
        node for node in module.uses.get(name, ()) if isinstance(module.parents[node], ast.Subscript | ast.Attribute)
    ]
    if len(changing) > _MOST_CHANGES:
        return Given(complete=False)
    for other_use in sorted(changing, key=module.span):
        if other_use is not use and set(module.reaching(name, other_use)) & set(bindings):
            is_later = use and other_use.lineno > use.lineno and module.scope(other_use) is module.scope(use)
            given = (
                given
                if is_later or (use and module.excludes(other_use, use))
                else _changed(project, module, other_use, given, depth)
            )
    return given


def _changed(project: Project, module: Module, use: ast.Name, given: Given, depth: int) -> Given:
    """After one mention of the dict, which may add a key or take one out."""
    parent = module.parents[use]
    outer = module.parents[parent]
    gone: object = None
    if isinstance(parent, ast.Subscript) and isinstance(parent.ctx, ast.Store):
        is_plain = isinstance(parent.slice, ast.Constant) and isinstance(outer, ast.Assign)
        slot = key_slot(module, "item", parent.slice, outer.value) if is_plain else None  # type: ignore[arg-type, attr-defined]
        given += Given([slot] if slot else [], bool(slot))
    elif isinstance(parent, ast.Subscript) and isinstance(parent.ctx, ast.Del):
        gone = literal(parent.slice)
    elif isinstance(parent, ast.Attribute) and isinstance(outer, ast.Call):
        if parent.attr == "update":
            given += given_to(project, module, outer, depth)
            given += _mapping(project, module, outer.args[0], depth) if outer.args else Given()
        given.complete &= parent.attr != "setdefault"
        gone = literal(outer.args[0]) if parent.attr == "pop" and outer.args else None
    if gone is ...:
        return Given(complete=False)
    return Given([slot for slot in given.slots if slot.name != gone], given.complete, given.trees)


def passed_for(project: Project, module: Module, parameter: ast.arg) -> list[tuple[Module, ast.expr]]:
    """What the project's calls pass for a parameter of one of its plain functions."""
    function = module.parents[module.parents[parameter]]
    if not isinstance(function, Function) or parameter not in (*function.args.args, *function.args.kwonlyargs):
        return []
    position = function.args.args.index(parameter) if parameter in function.args.args else None
    paths = [path for path in project.importers(module.path) if f"{function.name}(" in project.text(path)]
    found = []
    for caller in (module, *filter(None, map(project.module, paths[:_MOST_CALLERS]))):
        for call in caller.nodes(ast.Call):
            if getattr(call.func, "id", getattr(call.func, "attr", "")) == function.name:
                callee = resolve(project, caller, call.func)
                if callee and callee.module and callee.module.path == module.path and not callee.name:
                    value = argument(call, parameter.arg, position) or _from_the_end(call, function, position)
                    found += [(caller, value)] if value else []
    return found


def _from_the_end(call: ast.Call, function: Function, position: int | None) -> ast.expr | None:
    """After a `*`, where the call must fill every parameter."""
    last = call.args[position - len(function.args.args) :] if position is not None else []
    is_exact = not (function.args.defaults or function.args.vararg or call.keywords)
    return last[0] if last and is_exact and not any(isinstance(item, ast.Starred) for item in last) else None


def loaded(project: Project, module: Module, source: ast.expr) -> Given:
    """The config file that an expression opens or names."""
    paths = (project.find(name, module.path) for name in _file_names(project, module, source, 0))
    documents = filter(None, (project.config(path) for path in dict.fromkeys(paths) if path))
    trees = [(document, document.tree) for document in documents]
    return Given([slot for pair in trees for slot in config_slots(*pair)], bool(trees), trees)


def _opened(project: Project, kind: Kind) -> Given:
    """The only config of that kind that a run has read. A checkpoint's and a list of rows are no configs."""
    documents = filter(None, (project.config(path) for path in project.opened if kind_of(path) == kind))
    trees = [(document, document.tree) for document in documents if is_settings(document)]
    return Given(config_slots(*trees[0]), False, trees) if len(trees) == 1 else Given(complete=False)


def is_settings(document: Document) -> bool:
    is_saved = document.tree.get("transformers_version") or "token" in document.path.rpartition("/")[2]
    return bool(document.tree.pairs and not is_saved)


def _file_names(project: Project, module: Module, node: ast.expr, depth: int) -> list[str]:
    node = assigned(module, node)
    if isinstance(node, ast.Constant) or depth > 7:
        return [value] if isinstance(value := getattr(node, "value", None), str) else []
    parts: list[tuple[Module, ast.expr]] = []
    if isinstance(node, ast.Name):
        for binding in module.reaching(node.id, node):
            if isinstance(item := module.parents[binding.node], ast.withitem):
                parts.append((module, item.context_expr))
            parts += passed_for(project, module, binding.node) if isinstance(binding.node, ast.arg) else []
    elif isinstance(node, ast.Attribute):  # The default of an argparse option.
        options = (call for call in module.nodes(ast.Call) if getattr(call.func, "attr", "") == "add_argument")
        named = (
            call for call in options if node.attr in (str(literal(a)).lstrip("-").replace("-", "_") for a in call.args)
        )
        parts = [(module, value) for call in named if (value := argument(call, "default"))]
    elif isinstance(node, ast.IfExp):
        parts = [(module, node.body), (module, node.orelse)]
    elif isinstance(node, ast.Call) and getattr(node.func, "attr", "") in ("read", "read_text", "open"):
        parts = [(module, node.func.value)]  # type: ignore[attr-defined]
    elif isinstance(node, ast.BinOp | ast.Call):
        is_joined = isinstance(node, ast.BinOp) or getattr(node.func, "attr", "") == "join"
        pieces = [node.left, node.right] if isinstance(node, ast.BinOp) else node.args if is_joined else node.args[:1]
        names = (name for piece in pieces[-3:] for name in _file_names(project, module, piece, depth + 1)[:1])
        return list(filter(None, ["/".join(names)]))
    return [name for owner, part in parts[-3:] for name in _file_names(project, owner, part, depth + 1)]


def parser_of(project: Project, command: Command) -> tuple[Module, ast.Call] | None:
    """The one `HfArgumentParser(...)` of the project's script that a command runs."""
    module = script_of(project, command)
    calls = module.nodes(ast.Call) if module else ()
    named = (call for call in calls if module and "Parser" in spellings(project, module, call.func)[0])
    parsers = [call for call in named if module and dataclasses_of(project, module, call)]
    return (module, parsers[0]) if module and len(parsers) == 1 else None


def script_of(project: Project, command: Command) -> Module | None:
    name, beside = "" if command.script is None else command.words[command.script].text, command.document.path
    # What an unknown variable stands for is taken to be a folder of the project.
    name = name.rpartition("$")[2].partition("/")[2] if "$" in name else name
    path = project.find(name, beside) if name.endswith(".py") else name and project.imported(name, beside)
    return project.module(path) if path else None


def configs_of(project: Project, command: Command, start: int | None = None) -> list[Document]:
    """The YAML or JSON file that a command gives in place of flags: right after the script, or by `--config`."""
    words = [word.text for word in command.words[(command.script or 0) if start is None else start :]]
    names = [*words[1:2], *(word.removeprefix("--config=") for word in words if word.startswith("--config="))]
    names += [word for flag, word in itertools.pairwise(words) if flag == "--config"]
    paths = (project.find(name, command.document.path) for name in names)
    return list(filter(None, (project.config(path) for path in paths if path)))

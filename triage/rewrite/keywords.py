"""The `Keyword` operation."""

import ast
from collections.abc import Iterator

from triage.rewrite import statements
from triage.rewrite.arguments import Given, configs_of, given_to, loaded, parser_of
from triage.rewrite.documents import Edit
from triage.rewrite.modules import Module
from triage.rewrite.names import argument, assigned, dataclasses_of, names_of, resolve
from triage.rewrite.operations import Keyword
from triage.rewrite.patterns import matches, short
from triage.rewrite.places import calls_of, modules_for, paths_for
from triage.rewrite.project import Project
from triage.rewrite.shell import commands_of
from triage.rewrite.slots import Slot, config_slots, literal
from triage.rewrite.templates import fill, values_at


def edits(project: Project, rewrite: Keyword) -> Iterator[Edit]:
    for module in modules_for(project, rewrite):
        for call in calls_of(project, module, rewrite.call, rewrite):
            if found := _in_call(project, module, call, rewrite):
                yield from found
                yield from (edit for line in rewrite.imports for edit in statements.imports(module, line, call))
    if rewrite.line is None and not rewrite.move_to:
        for given in _parsed(project, rewrite):
            yield from (edit for slot in given.slots for edit in changed(slot, given, rewrite, {}))


def changed(slot: Slot, given: Given, rewrite: Keyword, values: dict[str, str]) -> list[Edit]:
    """One keyword renamed, set or removed where it stands."""
    if slot.name != rewrite.name or rewrite.if_absent or not _has_value(slot, rewrite):
        return []
    if rewrite.remove:
        return [slot.removed()]
    if rewrite.rename and given.get(rewrite.rename):
        return []
    found: list[Edit] | None = []
    if rewrite.value:
        code = fill(rewrite.value, values | ({"value": slot.code} if slot.code else {}))
        found = slot.set_to(code) if code else None
    return [] if found is None else [*found, *([slot.renamed(rewrite.rename)] if rewrite.rename else [])]


def _has_value(slot: Slot, rewrite: Keyword) -> bool:
    return not rewrite.if_value or slot.value == literal(rewrite.if_value)


def _in_call(project: Project, module: Module, call: ast.Call, rewrite: Keyword) -> list[Edit]:
    given, (values, _) = given_to(project, module, call), values_at(project, module, call, rewrite)
    slots = [slot for slot in given.slots if slot.name == rewrite.name]
    if rewrite.move_to:
        return _moved(project, module, call, slots[0], rewrite) if len(slots) == 1 else []
    if slots:
        return [edit for slot in slots for edit in changed(slot, given, rewrite, values)]
    if rewrite.remove or rewrite.rename:
        return []
    if positional := argument(call, "", rewrite.position):
        is_other = rewrite.if_absent or (rewrite.if_value and literal(positional) != literal(rewrite.if_value))
        code = None if is_other else fill(rewrite.value, values | {"value": module.source(positional)})
        return [module.replace(positional, code)] if code and code != module.source(positional) else []
    # A `**` that could not be followed may hold the keyword, and passing it twice is an error.
    code = (
        fill(rewrite.value, values)
        if not rewrite.if_value and (given.complete or rewrite.applicability != "safe")
        else None
    )
    return [statements.with_argument(module, call, f"{rewrite.name}={code}")] if code else []


def _moved(project: Project, module: Module, call: ast.Call, slot: Slot, rewrite: Keyword) -> list[Edit]:
    name, given = rewrite.rename or rewrite.name, given_to(project, module, call)
    code = fill(rewrite.value or "$value", {"value": slot.code} if slot.code else {})
    is_here = slot.syntax == "keyword" and module.parents.get(module.parents.get(slot.node or call, call)) is call
    if not code or not slot.node or not _has_value(slot, rewrite) or slot.module is not module:
        return []
    holder = argument(call, rewrite.move_to, rewrite.position)
    holder = holder or next((item.node for item in given.slots if item.name == rewrite.move_to), None)
    if holder is None or literal(holder) is None:
        if not rewrite.build or (holder and not is_here) or holder not in (None, *module.parents):
            return []
        built, needed = statements.spelled(project, module, rewrite.build, call)
        text, claim = f"{built}({name}={code})", ("build", module.span(call))
        if holder:
            return [module.replace(holder, text, claim), slot.removed(), *needed]
        return [slot.renamed(rewrite.move_to), module.document.edit(*slot.value_span, text, claim), *needed]
    if holder not in module.parents:
        return []
    config = assigned(module, holder)
    made = resolve(project, module, holder)
    if (
        rewrite.build
        and made
        and not made.module
        and short(made.name) != f"{short(rewrite.build)}()"
        and made.name.endswith("Arguments()")
    ):
        return []  # The plain class has no such option.
    if isinstance(config, ast.Call) and _can_take(project, module, config, slot.node):
        present = given_to(project, module, config).get(name)
        if present is None:
            return [slot.removed(), statements.with_argument(module, config, f"{name}={code}")]
        if present.module is module and (found := present.set_to(code)) is not None:
            return [slot.removed(), *found]
    is_variable = isinstance(holder, ast.Name | ast.Attribute) and is_here
    line = f"{module.source(holder)}.{name} = {code}"
    edit = statements.before(module, module.statement(call), line) if is_variable else None
    return [slot.removed(), edit] if edit else []


def _can_take(project: Project, module: Module, config: ast.Call, value: ast.expr) -> bool:
    """Whether a value means the same where the config is made."""
    if module.statement(config) is module.statement(value):
        return True
    is_class = getattr(config.func, "id", getattr(config.func, "attr", ""))[:1].isupper()
    names = [node for node in ast.walk(value) if isinstance(node, ast.Name)]
    is_same = all(module.reaching(node.id, node) == module.reaching(node.id, config) for node in names)
    bindings = [binding.node for node in names for binding in module.reaching(node.id, node)]
    is_ready = all(
        module.scope(node) is not module.scope(config) or module.span(node) < module.span(config) for node in bindings
    )
    return is_class and is_same and is_ready and given_to(project, module, config).complete


def _parsed(project: Project, rewrite: Keyword) -> Iterator[Given]:
    """The flags and config files that an argument parser turns into the class's keywords."""

    def fills(module: Module, parser: ast.Call) -> bool:
        classes = filter(None, dataclasses_of(project, module, parser))
        return any(matches(rewrite.call, list(names_of(project, ref))) for ref in classes)

    for document in filter(None, map(project.document, paths_for(project, rewrite, "shell", "notebook"))):
        for command in commands_of(document) if document.kind != "python" else ():
            if (parser := parser_of(project, command)) and fills(*parser):
                yield Given(command.flags(command.script or 0))
                for config in configs_of(project, command):
                    yield Given(config_slots(config, config.tree))
    for module in modules_for(project, rewrite):
        for call in calls_of(project, module, "*.parse_json_file|*.parse_yaml_file"):
            made = assigned(module, call.func.value)  # type: ignore[attr-defined]
            if isinstance(made, ast.Call) and fills(module, made):
                yield loaded(project, module, [*call.args, *(item.value for item in call.keywords), call][0])

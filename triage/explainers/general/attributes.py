"""An attribute that the reporter's own object, settings or `None` does not have."""

import ast
import re

from triage.answer import Finding, Fix
from triage.explainers.general import edits
from triage.explainers.general.code import Definition, last_name, literal
from triage.explainers.general.crash import Crash
from triage.explainers.general.nones import none_value
from triage.explainers.general.project import home_of
from triage.explainers.general.rules import Rules
from triage.explainers.general.words import either, nearest
from triage.quoting import quoted
from triage.releases.names import in_full
from triage.report.parse.python_errors import NoAttribute, no_attribute, suggestion

rules = Rules("attribute")
explain = rules.explain

_SETTINGS = re.compile(r"(?:^|[._])(?:args?|opts?|cfg|conf|config|hparams|params|flags|settings)$", re.IGNORECASE)


def wanted(crash: Crash, *owners: str) -> NoAttribute | None:
    """What the reporter's own line asked of an object of one of these types, or of any type."""
    found = no_attribute(crash.message) if crash.own else None
    return found if found and found.kind != "module" and (not owners or found.owner in owners) else None


@rules.on()
def of_none(crash: Crash) -> Finding | None:
    found = wanted(crash, "NoneType")
    if not found:
        return None
    asking = (node.value for node in crash.line.all(ast.Attribute) if node.attr == found.name)
    suspects = [crash.line.receiver(found.name)] if crash.line.receiver(found.name) else map(crash.line.text, asking)
    return none_value(crash, " or ".join(dict.fromkeys(suspects)), f"has no {quoted('.' + found.name)}")


@rules.on("before Module.__init__() call", types="AttributeError")
def super_not_called(crash: Crash) -> Finding:
    return crash.says(
        "The module's `__init__` does not call `super().__init__()` first",
        "`nn.Module` cannot register a layer or a parameter until its own constructor has run.",
        edits.inserted(crash, "Call it before any layer is assigned", "super().__init__()"),
    )


@rules.on()
def flag_not_declared(crash: Crash) -> Finding | None:
    if not (found := wanted(crash, "Namespace")):
        return None
    calls = (call for call in crash.source.all(ast.Call) if last_name(call.func) == "add_argument")
    flags = [str(literal(word)).lstrip("-").replace("-", "_") for call in calls for word in call.args]
    declare = f'parser.add_argument("--{found.name}")'
    return crash.says(
        f"The argument parser never defines {quoted('--' + found.name)}",
        """The parsed arguments hold only what `add_argument` declared. Arguments that were built by hand, or restored
        from a config or a checkpoint, hold only what was put there.""",
        _near_attribute(crash, found, flags),
        f"Add the argument, with a default: {quoted(declare)}",
        word=found.name,
    )


@rules.on(
    "Missing key {key}",
    'Missing attribute "{key}"',
    "Key '{key}' is not in struct",
    "Key '{key}' not in '",
    "object has no attribute '{key}'",
)
def setting_missing(crash: Crash, key: str) -> Finding | None:
    holder = crash.line.receiver(key)
    if f".{key}(" in crash.code:
        return None
    if crash.type.startswith("Config") and (full := re.search(r"full_key: (\S+)", crash.message)):
        key = full[1]
    elif "wandb.sdk.wandb_config" in crash.message:
        holder = "wandb.config"
    elif (
        not crash.type.startswith("Config")
        and "Missing attribute" not in crash.message
        and not (_is_own_settings(crash) and _SETTINGS.search(holder))
    ):
        return None
    return crash.says(
        f"The config has no {quoted(key)}",
        f"The code reads it from {either(holder, 'the config')}, but the settings of this run never define it.",
        _near_attribute(crash, NoAttribute("", key, "instance"), []),
        f"Add {quoted(key)} to the config, at that level, or correct the name in the code",
        word=key.rpartition(".")[2],
    )


def _is_own_settings(crash: Crash) -> bool:
    found = wanted(crash)
    if not found or found.owner in ("dict", "str", "list", "tuple", "function") or "model.config" in crash.code:
        return False
    return not (crash.case.api and crash.case.api.spans)


@rules.on("can't set attribute", "object has no setter")
def read_only(crash: Crash) -> Finding | None:
    target = crash.line.one(ast.Attribute, lambda node: isinstance(node.ctx, ast.Store))
    if not target:
        return None
    return crash.says(
        f"{quoted(crash.line.text(target))} is a read-only property",
        "Its class or a base class computes it, so it cannot be assigned.",
        "Store your value under another name, or change what the property returns through the class's own methods",
        word=target.attr,
    )


@rules.on()
def never_set(crash: Crash) -> Finding | None:
    found = wanted(crash)
    receiver = crash.line.receiver(found.name) if found else ""
    classes = home_of(crash, found.owner).all(ast.ClassDef) if found else ()
    owner = next((node for node in classes if found and node.name == found.owner), None)
    if not found or not (owner or receiver == "self"):
        return None
    name, shown, cls = found.name, quoted(f"self.{found.name}"), quoted(found.owner)
    members = _members(owner) if owner else {}
    if name in members:
        return crash.says(
            f"{shown} is read before it is set",
            f"{cls} assigns it in {quoted(members[name])}, but that line had not run for this object.",
            f"Set {shown} in `__init__`, on every path and before it is used",
            word=name,
        )
    if f".{name}(" in crash.code:
        cause = "Neither the class nor its bases define a method of that name, and `__init__` sets no such attribute."
        fix = f"Define the method {quoted(name)}, or assign {shown} in `__init__`"
    else:
        cause = "`__init__` does not assign it, or does so only in a branch that did not run, or after this line."
        fix = f"Set {shown} in `__init__`"
    return crash.says(f"{cls} never sets {shown}", cause, _near_attribute(crash, found, list(members)), fix, word=name)


def _members(owner: ast.ClassDef) -> dict[str, str]:
    """Each attribute and method, with the method that sets it."""
    members = {}
    for method in (node for node in owner.body if isinstance(node, Definition)):
        members[method.name] = method.name
        for node in ast.walk(method):
            if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store) and last_name(node.value) == "self":
                members.setdefault(node.attr, method.name)
    return members


@rules.on()
def not_on_object(crash: Crash) -> Finding | None:
    found = wanted(crash)
    if not found or not found.owner[0].isupper() or (crash.case.api and crash.case.api.spans):
        return None
    receiver, cls = crash.line.receiver(found.name), quoted(found.owner)
    near = _near_attribute(crash, found, [])
    if found.name in ("save_pretrained", "push_to_hub") and crash.through("module.py:__getattr__"):
        cause = f"{quoted(found.name)} comes from `PreTrainedModel`, which this class does not inherit from."
        fix = "Use `torch.save(model.state_dict(), path)`, or call it on the transformers model inside"
        return crash.says(f"{cls} is a plain `nn.Module`", cause, fix, word=found.name)
    is_module = crash.through("module.py:__getattr__")
    if found.owner == "DataLoader" and not near:
        title = f"{either(receiver, 'The object')} is the whole `DataLoader`, where one batch or its dataset is needed"
        fix = "Loop over it, take `next(iter(loader))`, or use its `.dataset`"
        return crash.says(
            title, f"A loader only yields batches, and has no {quoted(found.name)}.", fix, word=found.name
        )
    if not (near or crash.workspace or crash.in_notebook or is_module or _is_unindexed(crash, found.owner)):
        return None
    return crash.says(
        f"{either(receiver, 'The object')} is a {cls}, which does not define {quoted(found.name)}",
        f"{cls} never sets it in `__init__` and has no such method. The line may be for another class or version.",
        near,
        f"Use a name that {quoted(f'dir({receiver or found.owner})')} lists, or define it if the class is yours",
        word=found.name,
        general=not near,
    )


def _is_unindexed(crash: Crash, owner: str) -> bool:
    """No library in the release index has a class of that name, so a version is unlikely to be the cause."""
    return not crash.case.api and not in_full(owner, crash.case.settings.cache_dir)


def _near_attribute(crash: Crash, found: NoAttribute, names: list[str]) -> Fix | None:
    near = nearest(found.name, [*names, suggestion(crash.message)], 0.82)
    receiver = crash.line.receiver(found.name)
    title = f"Use {quoted(near)}, which exists"
    return edits.replaced(crash, title, f"{receiver}.{found.name}", f"{receiver}.{near}") if near else None

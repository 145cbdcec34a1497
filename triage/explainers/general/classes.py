"""A class that lacks a method which it must have."""

from triage.answer import Finding
from triage.explainers.general import edits
from triage.explainers.general.crash import Crash
from triage.explainers.general.rules import Rules
from triage.explainers.general.words import listed
from triage.quoting import quoted

rules = Rules("class")
explain = rules.explain


@rules.on("Can't instantiate abstract class {owner} with{}abstract method{methods}")
def abstract_method(crash: Crash, owner: str, methods: str) -> Finding:
    names = listed(name.strip("' ") for name in methods.removeprefix("s").split(","))
    return crash.says(
        f"{quoted(owner)} does not implement {names}",
        "Its base class requires that. A method that is misspelt or wrongly indented does not count.",
        f"Define {names} in the class",
    )


@rules.on('Module [{owner}] is missing the required "forward" function')
def no_forward(crash: Crash, owner: str) -> Finding:
    if owner in ("ModuleList", "ModuleDict"):
        title, cause = f"An `nn.{owner}` was called", "It only holds layers, and has no `forward`."
        return crash.says(title, cause, "Loop over its layers, or use `nn.Sequential`")
    return crash.says(
        f"{quoted(owner)} has no `forward` method",
        "Calling a module runs its `forward`. It is missing, misspelt, or indented into another method.",
        "Define `forward` at the class's own level",
    )


@rules.on("{owner}() takes no arguments", types="TypeError")
def no_constructor(crash: Crash, owner: str) -> Finding | None:
    if not crash.own or not owner[:1].isupper() or "." in owner:
        return None
    return crash.says(
        f"{quoted(owner)} has no `__init__`",
        "It is missing or misspelt: the name has two underscores on each side.",
        "Define `__init__` with those parameters",
    )


@rules.on("cannot assign '{}' as parameter '{name}'")
def tensor_as_parameter(crash: Crash, name: str) -> Finding:
    return crash.says(
        f"A plain tensor is assigned to the parameter {quoted(name)}",
        "Any operation on an `nn.Parameter`, `.to(...)` included, gives a plain tensor.",
        "Wrap the value in `nn.Parameter(...)`, or keep the parameter and `.copy_` into it under `torch.no_grad()`",
        word=name,
    )


@rules.on("{kind} is not an Optimizer", "{kind} is not a Module subclass")
def wrong_base(crash: Crash, kind: str) -> Finding:
    base = "torch.optim.Optimizer" if "an Optimizer" in crash.message else "nn.Module"
    return crash.says(
        f"torch needs an instance of `{base}` here, and was given {quoted(kind)}",
        "The class does not inherit from it, or a class, a list or a function was passed in place of the object.",
        f"Inherit from `{base}`, or pass the object itself",
    )


@rules.on("Can't get attribute '{name}' on <module '__main__'")
def not_in_worker(crash: Crash, name: str) -> Finding | None:
    if not crash.through("multiprocessing/"):
        return None
    return crash.says(
        f"A worker process cannot import {quoted(name)}",
        "A spawned worker does not see what a notebook's cell or an `if __name__` block defines.",
        "Move it into a `.py` file and import it from there, or use no workers",
    )


@rules.on("obj must be an instance or subtype of type", "is not an instance or subtype of type")
def super_of_another_class(crash: Crash) -> Finding | None:
    call = crash.line.call("super") if crash.own else None
    if not call or not call.args:
        return None
    return crash.says(
        f"`super` names {quoted(crash.line.text(call.args[0]))}, which is not this object's class",
        "The line was copied from another class, or the class was defined again after this object was made.",
        edits.replaced(crash, "Call `super()` without arguments", crash.line.text(call), "super()"),
    )

"""`NameError` and `UnboundLocalError`."""

import ast
import builtins
import re

from triage.answer import Finding
from triage.explainers.general import edits
from triage.explainers.general.code import Definition, last_name
from triage.explainers.general.crash import Crash
from triage.explainers.general.rules import Rules
from triage.explainers.general.usual_imports import exported, usual_import
from triage.explainers.general.words import nearest
from triage.quoting import quoted
from triage.report.parse.python_errors import suggestion, undefined

rules = Rules("name")
explain = rules.explain

_FROM_JSON = {"true": "True", "false": "False", "null": "None", "none": "None"}


def _name(crash: Crash, *scopes: str) -> str:
    found = undefined(crash.message)
    return found.name if found and found.scope in scopes and (crash.own or not crash.frames) else ""


@rules.on()
def unbound(crash: Crash) -> Finding | None:
    if not (name := _name(crash, "local", "enclosing")):
        return None
    shown = quoted(name)
    if re.match(rf"{name}\s*[-+*/|]=|{name}\s*=[^=].*\b{name}\b", crash.code):
        return crash.says(
            f"{shown} is updated before it has a value in this function",
            f"""Assigning to {shown} makes it local to the whole function, so one of that name outside it is hidden,
            and no earlier line on this path sets it.""",
            f"Initialise {shown} before this line, pass it in, or declare {quoted('global ' + name)}",
            word=name,
        )
    if usual_import(name, f"{name}." in crash.code):
        return crash.says(
            f"A later import or assignment in this function hides {shown}",
            f"A function that imports or assigns {shown} anywhere has its own {shown}, which is not yet set here.",
            f"Remove that inner import, or rename that variable, and import {shown} once at the top of the file",
            word=name,
        )
    return crash.says(
        f"{shown} is used on a path that never assigned it",
        f"""{_assignments(crash, name) or f"The function sets {shown} somewhere, but that line had not run."} It is only
        assigned further down, or in an `if` branch that was not taken, a loop with no items or a `try` that failed.""",
        f"Assign {shown} on every path: initialise it first, or add an `else` that handles the remaining case",
        word=name,
    )


def _assignments(crash: Crash, name: str) -> str:
    function = crash.source.definition(crash.frame.function) if crash.frame and crash.source.whole else None
    stores = (node for node in ast.walk(function) if isinstance(node, ast.Name)) if function else ()
    lines = sorted({node.lineno for node in stores if node.id == name and isinstance(node.ctx, ast.Store)})
    return f"It is set on line {' and '.join(map(str, lines[:4]))}, which had not run." if lines else ""


@rules.on()
def missing_self(crash: Crash) -> Finding | None:
    name = _name(crash, "global")
    if not name or not (suggestion(crash.message) == f"self.{name}" or _is_member(crash, name)):
        return None
    return crash.says(
        f"{quoted(name)} is missing its `self.`",
        f"It is an attribute of the object, and inside a method a bare {quoted(name)} does not reach it.",
        edits.replaced(crash, f"Write {quoted('self.' + name)}", name, f"self.{name}"),
        word=name,
    )


def _is_member(crash: Crash, name: str) -> bool:
    line = crash.frame.line if crash.frame and crash.source.whole else None
    for owner in crash.source.all(ast.ClassDef):
        if line and owner.lineno <= line <= (owner.end_lineno or 0):
            stored = (node for node in ast.walk(owner) if isinstance(node, ast.Attribute))
            methods = (node.name for node in owner.body if isinstance(node, Definition))
            return name in methods or any(node.attr == name and last_name(node.value) == "self" for node in stored)
    return False


@rules.on()
def cell_not_run(crash: Crash) -> Finding | None:
    name = _name(crash, "global")
    if not name or not crash.in_notebook:
        return None
    for text, tree in crash.source.parts:
        for node in tree.body if crash.code not in text else ():
            if name in _targets(node):
                first = crash.source.text(node).partition("\n")[0]
                return crash.says(
                    f"The cell that defines {quoted(name)} has not run in this kernel",
                    f"""The notebook has {quoted(first, 100)}, but that cell was skipped, failed, comes later, or last
                    ran before a restart.""",
                    "Run that cell first, or use Restart and Run All",
                    word=name,
                )
    return None


def _targets(node: ast.stmt) -> list[str]:
    if isinstance(node, ast.Import | ast.ImportFrom):
        return [(alias.asname or alias.name).partition(".")[0] for alias in node.names]
    if isinstance(node, ast.Assign):
        stored = (item for item in ast.walk(node.targets[0]) if isinstance(item, ast.Name))
        return [item.id for item in stored if isinstance(item.ctx, ast.Store)]
    return [node.name] if isinstance(node, Definition | ast.ClassDef) else []


@rules.on()
def not_imported(crash: Crash) -> Finding | None:
    if not (name := _name(crash, "global")):
        return None
    statement = usual_import(name, f"{name}." in crash.code or not crash.code)
    if f"{name}.now(" in crash.code.replace("datetime.datetime", "") or (name == "glob" and "glob." not in crash.code):
        statement = f"from {name} import {name}"
    elif name == "tqdm" and "tqdm.tqdm" in crash.code:
        statement = "import tqdm"
    elif name == "Dataset" and crash.code.startswith("class "):
        statement = "from torch.utils.data import Dataset"
    elif f"{name}.load" in crash.code and name in ("evaluate", "datasets"):
        statement = f"import {name}"
    if not (statement := statement or exported(name, crash.case.settings.cache_dir)):
        return None
    where = "No cell that has run in this kernel imports it" if crash.in_notebook else "Each file needs its own import"
    return crash.says(
        f"{quoted(name)} is not imported",
        f"{where}: {quoted(statement)}.",
        edits.imported(crash, statement),
        word=name,
    )


@rules.on()
def misspelt(crash: Crash) -> Finding | None:
    if not (name := _name(crash, "global")) or name in crash.source.bound():
        return None
    known = [*crash.source.bound(), *dir(builtins)] if crash.source.whole else []
    near = _FROM_JSON.get(name) or nearest(name, [*known, suggestion(crash.message)], 0.82)
    if not near or re.sub(r"\d", "", near) == re.sub(r"\d", "", name) or f"{near} =" in crash.code:
        return None
    return crash.says(
        f"{quoted(name)} is never defined, but {quoted(near)} is",
        "It looks like a typo, or a rename that missed this line.",
        edits.replaced(crash, f"Use {quoted(near)}", name, near),
        f"If you meant something else, define {quoted(name)} before this line",
        word=name,
    )


@rules.on()
def never_defined(crash: Crash) -> Finding | None:
    if not (name := _name(crash, "global")):
        return None
    shown, function = quoted(name), crash.frame.function if crash.frame else ""
    near = f" The nearest name is {quoted(near)}." if (near := suggestion(crash.message)) else ""
    if crash.in_notebook:
        return crash.says(
            f"Nothing that has run in this kernel defines {shown}",
            f"The cell that defines it was not run, failed, or was deleted. A restart forgets every name.{near}",
            f"Run the cell that defines {shown}, or define or import it before this line",
            word=name,
        )
    inside = function.isidentifier()
    scope = f"{quoted(function)} does not take it as a parameter, and cannot see another function's variables."
    return crash.says(
        f"Nothing defines {shown} before this line runs",
        f"{scope if inside else 'No line that has run so far assigns or imports it.'}{near}",
        f"Define or import {shown} first" + (f", or pass it to {quoted(function)} as an argument" if inside else ""),
        "If it is a library's class, import it: check that it was not renamed"
        if name[0].isupper() and not name.isupper()
        else None,
        word=name,
    )

"""Imported modules and names that the checked release lacks."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace

from triage.check.changes import NameChange, change_of
from triage.check.libraries import Found
from triage.check.problem import Problem
from triage.check.scan import Advice, Fault, Scan, nearest, pinned
from triage.packages import BY_NAME, providing
from triage.releases.migrations import Migration, for_name
from triage.rewrite import Keyword, Name
from triage.rewrite.apply import edits_of
from triage.rewrite.arguments import given_to
from triage.rewrite.modules import Module
from triage.rewrite.names import is_own
from triage.rewrite.orphans import is_unused

# Packages whose source shows all their names. Another may add some in compiled code or at run time.
PLAIN = ("transformers", "trl", "peft", "accelerate", "datasets", "huggingface_hub")


def check(scan: Scan, module: Module) -> Iterator[Problem]:
    imports: list[ast.Import | ast.ImportFrom] = [*module.nodes(ast.Import), *module.nodes(ast.ImportFrom)]
    for statement in imports:
        yield from _import(scan, module, statement)


def _import(scan: Scan, module: Module, statement: ast.Import | ast.ImportFrom) -> Iterator[Problem]:
    source = statement.module if isinstance(statement, ast.ImportFrom) else None
    for alias in () if getattr(statement, "level", 0) else statement.names:
        written = source or alias.name
        name = f"{source}.{alias.name}" if source and alias.name != "*" else written
        found = scan.libraries.find(name)
        if (found.items and not found.missing) or is_own(scan.project, module, written):
            continue
        start = module.code.find(written, module.span(statement if source else alias)[0])
        span = (start, start + len(written))
        if not found.missing:
            fault = _not_installed(scan, module, written)
        elif len(found.missing) <= len(written):
            fault = _missing_module(scan, module, statement, written, found)
        else:
            fault, span = missing(scan, name, found, module, alias), module.span(alias)
        if fault and found.missing and not _is_fixed(scan, fault) and is_unused(scan.project, module, alias):
            removal = Name(old=name, new="", applicability="safe")
            advice = Advice("Remove the import, which nothing uses", pinned([removal], module.document, start))
            fault = replace(fault, advice=advice)
        yield from scan.in_code(module, alias, fault, "import", span) if fault else ()


def _is_fixed(scan: Scan, fault: Fault) -> bool:
    rewrites = fault.advice.rewrites if fault.advice and not fault.advice.requirements else ()
    return bool(rewrites) and rewrites[0].applicability == "safe" and bool(edits_of(scan.project, rewrites[:1]))


def _not_installed(scan: Scan, module: Module, name: str) -> Fault | None:
    """Only a warning: the job may run in another environment than the one that is checked."""
    libraries, root = scan.libraries, name.partition(".")[0]
    package = providing(name)
    if not libraries.paths or not package or package.name in libraries.versions or libraries.folder_of(root):
        return None
    if module.document.kind == "notebook" and re.search(r"pip3? +install", module.document.text):
        return None
    title, cause = f"`{package.name}` is not installed", "The environment that is being checked does not have it."
    advice = Advice(f"Install `{package.name}`", requirements=(package.name,))
    return Fault(f"not-installed:{package.name}", root, title, cause, advice, "warning", once=True)


def _missing_module(scan: Scan, module: Module, statement: ast.stmt, written: str, found: Found) -> Fault | None:
    fault = missing(scan, found.missing, replace(found, open=_may_be_made(scan, found)), module, statement)
    if fault is None or not isinstance(statement, ast.ImportFrom):
        return fault
    names = [alias.name for alias in statement.names]
    first = fault.advice.rewrites[0] if fault.advice and fault.advice.rewrites else None
    new = written.replace(found.missing, first.new, 1) if isinstance(first, Name) else ""
    if new and not any(scan.libraries.find(f"{new}.{name}").missing for name in names if name != "*"):
        return replace(fault, name=written)
    # The module's names went different ways.
    each = [_advice(scan, f"{written}.{name}", change_of(scan.libraries, f"{written}.{name}")) for name in names]
    if not any(item and item.rewrites for item in each):
        return replace(fault, name=written, advice=next(filter(None, each), None if new else fault.advice))
    advice = next(item for item in each if item and item.rewrites)
    return replace(fault, name=written, advice=_placed(advice, module, statement))


def _may_be_made(scan: Scan, found: Found) -> bool:
    """Whether a package may put the missing module into `sys.modules` itself. `__getattr__` can't supply one."""
    root, parent = found.missing.partition(".")[0], found.missing.rpartition(".")[0]
    if root in PLAIN or for_name(found.missing):
        return False
    return (found.open and root != "torch") or any(
        "sys" in item.members() for item in scan.libraries.find(parent).items
    )


def missing(scan: Scan, name: str, found: Found, module: Module, node: ast.AST) -> Fault | None:
    libraries, (parent, _, last) = scan.libraries, name.rpartition(".")
    change, root = change_of(libraries, name), name.partition(".")[0]
    is_certain = root in PLAIN or root in libraries.from_source or change.known
    if found.open or (root == "torch" and not change.known):
        return None
    row, advice = for_name(name), _advice(scan, name, change, module.code)
    if advice is None and not change.known:
        owners = libraries.find(parent).items
        if similar := nearest(last, (member for item in owners for member in item.members()), 0.85):
            advice = Advice(f"Did you mean `{similar}`?", (Name(old=name, new=f"{parent}.{similar}"),))
    advice = advice.for_review() if advice and row and row.review_if and row.review_if in module.code else advice
    if advice and (defaults := _unwritten_defaults(scan, module, node, advice)):
        # Only the name is for review: a keyword for review is added even beside a `**` that may hold it.
        rewrites = (replace(advice.rewrites[0], applicability="review"), *advice.rewrites[1:])
        lost = f"Where it is passed on or given `**` options, set {defaults} yourself. {advice.lost}"
        advice = replace(advice, rewrites=rewrites, lost=lost.strip())
    cause = change.sentence(libraries) or f"It is not in {libraries.release(name)}."
    return Fault(
        (row and not change.added_in and row.entry) or f"api:{name}",
        last if isinstance(node, ast.alias | ast.Attribute) and "." not in getattr(node, "name", "") else name,
        f"`{parent}` has no `{last}`",
        cause,
        advice and _placed(advice, module, node),
        "error" if is_certain else "warning",
    )


def _unwritten_defaults(scan: Scan, module: Module, node: ast.AST, advice: Advice) -> str:
    """The old defaults that a fix writes out, if some use of the name has no place for them."""
    defaults = [item for item in advice.rewrites if isinstance(item, Keyword) and item.if_absent]
    uses = module.uses.get(node.asname or node.name, ()) if isinstance(node, ast.alias) else [node]
    for use in uses if defaults else ():
        parent = module.parents[use]
        if isinstance(parent, ast.Call) and parent.func is use:
            given = given_to(scan.project, module, parent)
            if given.complete or all(given.get(item.name) for item in defaults):
                continue
        elif use in (getattr(parent, "annotation", None), getattr(parent, "returns", None)):
            continue
        return " and ".join(f"`{item.name}={item.value}`" for item in defaults)
    return ""


def _placed(advice: Advice, module: Module, node: ast.AST) -> Advice:
    """An import's fix reaches every use in the file."""
    start, is_import = module.span(node)[0], not isinstance(node, ast.Attribute)
    offsets = (None if is_import and not isinstance(rewrite, Name) else start for rewrite in advice.rewrites)
    rewrites = (
        pinned([item], module.document, offset)[0] for item, offset in zip(advice.rewrites, offsets, strict=True)
    )
    return replace(advice, rewrites=tuple(rewrites))


def _advice(scan: Scan, name: str, change: NameChange, code: str = "") -> Advice | None:
    libraries, row = scan.libraries, for_name(name)
    if change.added_in:
        requirement = f"{change.package}>={change.added_in}"
        return Advice(f"Upgrade to `{requirement}`", requirements=(requirement,))
    if row and row.rewrites and not (row.successor and libraries.find(row.successor).missing):
        return _from_row(scan, row.suited_to(code), name)
    history = change.history
    # What the module only imported is still where it came from.
    origins = [item.origin for item in history.definitions if item.origin] if history else []
    origin = next((item for item in reversed(origins) if not libraries.find(item).missing and item != name), "")
    if new := change.successor or (origin if origin.rpartition(".")[2] == name.rpartition(".")[2] else ""):
        advice = Advice(f"Import it from `{new}`", (Name(old=name, new=new, applicability="safe"),))
        if history and history.kind != "module":
            advice = replace(
                advice, title=f"Import it from `{new.rpartition('.')[0]}`" if "." in new else f"Import `{new}` itself"
            )
        is_copy = ".models." in new and new.split(".")[:3] != name.split(".")[:3]
        is_unsure = name.rpartition(".")[2].startswith("_") or name.partition(".")[0] not in PLAIN
        return (
            advice.for_review("It has the same name, but may not be the same code.") if is_copy or is_unsure else advice
        )
    if row and not row.rewrites:
        return Advice(row.advice)
    if change.removed_in and change.package in BY_NAME:
        requirement = f"{change.package}<{change.removed_in}"
        return Advice(f"Nothing replaces it. Copy its code, or pin `{requirement}`", requirements=(requirement,))
    return None


def _from_row(scan: Scan, row: Migration, name: str) -> Advice:
    rewrites = tuple(replace(item, old=name) if isinstance(item, Name) else item for item in row.rewrites)
    needs = (row.needs,) if row.needs and row.needs not in scan.libraries.versions else ()
    return Advice(row.advice, rewrites, row.lost, needs)

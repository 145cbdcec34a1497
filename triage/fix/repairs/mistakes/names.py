"""A variable, an attribute, an import or a method under a wrong name, where the right one exists."""

import ast
import re
from collections.abc import Iterator

from triage.explainers.general.usual_imports import usual_import
from triage.fix.repairs.scene import Remedy, Scene
from triage.fix.repairs.similar import meant
from triage.fix.repairs.sites import Site
from triage.quoting import quoted
from triage.rewrite.documents import Edit

_DEVICE = 'device = torch.device("cuda" if torch.cuda.is_available() else "cpu")'
_OF_TRAINER = {"fit": "train", "save": "save_model", "save_pretrained": "save_model", "test": "predict"}
_NEEDED = {
    "forward": r'missing the required "forward"|_forward_unimplemented',
    "__len__": r"has no len\(\)",
    "__getitem__": r"should implement __getitem__|is not subscriptable",
    "__init__": r"takes no arguments|__init__\(\) takes 1 positional|empty parameter list|has no attribute",
    "__call__": r"object is not callable",
}


def misnamed(kind: str, old: str, new: str, edits: list[Edit]) -> Remedy:
    title, cause = f"There is no {kind} {quoted(old)}", f"The nearest that exists is {quoted(new)}."
    effect = "Check that it is the one that you meant."
    return Remedy(f"fix:{kind}-name", title, cause, f"Use {quoted(new)}", edits if new else [], effect)


def _undefined(scene: Scene) -> list[Site]:
    """Every use of the name that no assignment reaches."""
    found = scene.says(r"NameError: name '(\w+)' is not defined")
    failing = [site for site, _ in scene.parts(ast.Name) if found and site.name == found[1]][:1]
    uses = (site.at(node) for site in failing for node in site.module.uses.get(site.name, ()))
    return list(dict.fromkeys([*failing, *(site for site in uses if not site.module.reaching(site.name, site.node))]))


def not_imported(scene: Scene) -> Iterator[Remedy]:
    for site in _undefined(scene)[:1]:
        name, homes = site.name, [*"".join(scene.inspected[0].get("homes", [])[:1] if scene.inspected else []).split()]
        own = [path for path, module in scene.modules.items() if (module.tree, name) in module.bindings]
        homes = ["torch.utils.data"] if name == "Dataset" and isinstance(site.parent.node, ast.ClassDef) else homes
        homes = [home for home in homes if not name.islower() or site.parent.callee == name]
        for path in (path for path in own if path != site.module.path and "__main__" not in scene.modules[path].code):
            is_made = not isinstance(scene.modules[path].bindings[scene.modules[path].tree, name][0].node, ast.alias)
            is_imported = any(
                path[:-3].replace("/", ".") in item.code
                for item in site.at(site.module.tree).within(ast.Import, ast.ImportFrom)
            )
            homes = [path[:-3].replace("/", ".")] if is_made and is_imported else homes
        line = (
            f"from {homes[0]} import {name}" if homes else usual_import(name, site.parent.code[len(name) :][:1] == ".")
        )
        if line and name not in ("datetime", "glob") and not site.module.bindings.get((site.module.tree, name)):
            title, cause = f"{quoted(name)} is not imported", "Each file needs its own import."
            yield Remedy("name:not-imported", title, cause, "Add the import", site.importing(line))


def variable(scene: Scene) -> Iterator[Remedy]:
    uses = _undefined(scene)
    if not uses or not scene.inspected:
        return
    site, module = uses[0], uses[0].module
    makers = [site.at(item.node) for (_, name), items in module.bindings.items() if name == site.name for item in items]
    local = {item.definition for item in makers if isinstance(item.node, ast.Name)}
    if len(local) == 1 and (owner := local.pop()) and owner in (item.definition for item in scene.stack[1:]):
        first = min((item for item in makers if item.definition == owner), key=lambda item: module.span(item.node))
        title, cause = f"{quoted(site.name)} is local to `{owner.name}`", "Another function can't see it."
        yield Remedy("fix:local-name", title, cause, "Make it global", first.before(f"global {site.name}"))
    names = [name for name in scene.inspected[0].get("names", ()) if module.reaching(name, site.node)]
    made = [name for name in names if not isinstance(module.reaching(name, site.node)[0].node, ast.alias)]
    new = meant(site.name, names, [name for name in made if name not in module.uses])
    same = (use for use in uses if module.reaching(new, use.node))
    yield misnamed("variable", site.name, new, [edit for use in same for edit in use.replaced(new)])
    if site.name == "device" and not new:
        first = min(uses, key=lambda use: module.span(use.node))
        top = first.at([first.node, *module.ancestors(first.node)][-2])
        moves_model = any(re.match(r"(self\.)?\w*(model|net)\w*\.to\(|[A-Z]", use.parent.code) for use in uses)
        edits = [*top.before(_DEVICE), *top.importing("import torch")] if moves_model else []
        edits = edits or [e for use in uses if "model" in names for e in use.replaced("model.device")]
        yield Remedy("fix:device", "`device` is never defined", "No line assigns it.", "Use the model's device", edits)


def attribute(scene: Scene) -> Iterator[Remedy]:
    for site, seen in scene.parts(ast.Attribute):
        holder, old = site.part("value"), site.name
        held = scene.seen(holder)
        if not (seen.lacking and site.is_read and scene.says(rf"AttributeError.*\b{old}\b")):
            continue
        reads = [item for item in scene.nodes(ast.Attribute) if item.is_read]
        same = [item for item in reads if item.code == site.code and _is_same_object(item, site)]
        if held.is_mapping and old in held.keys:
            edits = [e for item in same for e in item.replaced(f"{holder.code}[{site.literal(old)}]")]
            title, cause = f"{quoted(holder.code)} is a dict", "Its items are not attributes."
            yield Remedy("fix:key-or-attribute", title, cause, "Read it by its key", edits)
        is_own = held.type == "Namespace" or any(item.name == held.type for item in scene.nodes(ast.ClassDef))
        is_own |= held.type in ("SimpleNamespace", "type") or f"{holder.code}.py" in scene.modules
        if held.classes[:1] and held.type in ("str", "list", "tuple", "dict", "int", "float", "NoneType", "DataFrame"):
            names = [name for name in seen.instead if held.type == "DataFrame" and name not in held.keys]
        else:
            names = list(seen.instead)
        written = (name for name in names if is_own and scene.mentions(name.replace("_", "-")) | scene.mentions(name))
        new = _OF_TRAINER.get(old, "") if held.is_a("Trainer") else ""
        new = new or "".join(f"{part}.{old}" for part in seen.parts[:1] if part != "metrics")
        fields = names if held.is_a("tuple") else ()
        new = new or meant(old, names, {*written, *fields} - {item.name for item in reads})
        yield misnamed(
            "attribute", old, new, [e for item in same for e in item.replaced(f"{item.code[: -len(old)]}{new}")]
        )


def _is_same_object(one: Site, other: Site) -> bool:
    owners = [site.module.enclosing(site.node, ast.ClassDef) for site in (one, other)]
    return not one.code.startswith("self.") or owners[0] is owners[1]


def item_of_object(scene: Scene) -> Iterator[Remedy]:
    for site, seen in scene.parts(ast.Subscript) if scene.says("not subscriptable|indices must be integers") else ():
        holder = site.part("value")
        if seen.lacking and site.name and (site.name in seen.instead or "metrics" in seen.parts):
            same = (item for item in scene.nodes(ast.Subscript) if item.part("value").code == holder.code)
            edits = [
                e for item in same if item.name in seen.instead for e in item.replaced(f"{holder.code}.{item.name}")
            ]
            title, cause = f"{quoted(holder.code)} is not a dict", "It holds its values as attributes."
            yield Remedy("fix:key-or-attribute", title, cause, "Read those", edits or holder.followed_by(".metrics"))


def imported(scene: Scene) -> Iterator[Remedy]:
    found = scene.says(r"cannot import name '(\w+)'|No module named '([\w.]+)'")
    site = scene.stack[0] if found and scene.stack else None
    if not (found and site and isinstance(site.node, ast.Import | ast.ImportFrom)):
        return
    old, written = found[1] or found[2], getattr(site.node, "module", None)
    if found[1]:
        names = scene.inspected[0].get("names", ()) if scene.inspected else ()
        is_own = scene.project.imported(written or "", site.module.path, getattr(site.node, "level", 0))
        new = meant(old, names, [name for name in names if is_own and not scene.says(name) and name not in site.code])
    else:
        old = written if written and written.startswith(old) else old
        paths = (path.removesuffix(".py").removesuffix("/__init__") for path in scene.project.paths("python"))
        names = [path.replace("/", ".") for path in paths if f"{path}.py" != site.module.path]
        moved = [name for name in names if written and name.rpartition(".")[2] == old.rpartition(".")[2]]
        new = meant(old, names) or (
            moved[0] if len(moved) == 1 and scene.project.imported(moved[0], site.module.path) else ""
        )
    edits = site.replaced(re.sub(rf"(?<![\w.]){re.escape(old)}(?!\w)", new, site.code, count=1))
    is_bound = any(alias.name == old and not alias.asname for alias in site.node.names)
    edits += [e for node in site.module.uses.get(old, ()) if is_bound for e in site.at(node).replaced(new)]
    yield misnamed("import", old, new, edits)


def special_method(scene: Scene) -> Iterator[Remedy]:
    for wanted in (name for name, pattern in _NEEDED.items() if scene.says(pattern)):
        for owner in scene.nodes(ast.ClassDef):
            methods = {site.name: site for site in owner.within(ast.FunctionDef)}
            if wanted not in methods and (old := meant(wanted, methods)) and not scene.mentions(f".{old}("):
                start = owner.module.code.index(f"def {old}", owner.module.span(methods[old].node)[0]) + len("def ")
                edits = [owner.module.document.edit(start, start + len(old), wanted)]
                title, cause = f"`{owner.name}` has no `{wanted}`", f"Its method is spelt {quoted(old)}."
                yield Remedy("fix:method-name", title, cause, "Rename it", edits)


def never_stored(scene: Scene) -> Iterator[Remedy]:
    """A parameter of `__init__` that another method reads from `self`."""
    for site, seen in scene.parts(ast.Attribute) if scene.says("has no attribute") else ():
        owner = site.module.enclosing(site.node, ast.ClassDef)
        if not (owner and seen.lacking and site.code == f"self.{site.name}"):
            continue
        for start in (item for item in site.at(owner).within(ast.FunctionDef) if item.name == "__init__"):
            if site.name in (item.name for item in start.part("args").within(ast.arg)) and site.definition != start:
                edits = start.at(start.node.body[-1]).after(f"{site.code} = {site.name}")  # type: ignore[attr-defined]
                title, cause = f"{quoted(site.code)} is never set", "`__init__` is given it, and does not keep it."
                yield Remedy("fix:never-stored", title, cause, "Keep it", edits)


FOR_FAILURE = (not_imported, variable, special_method, never_stored, attribute, item_of_object, imported)

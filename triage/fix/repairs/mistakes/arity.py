"""More or fewer values than are unpacked, one value where a list is needed, and the reverse."""

import ast
import re
from collections.abc import Iterator

from triage.fix.repairs.scene import Remedy, Scene
from triage.fix.repairs.similar import meant, words
from triage.fix.repairs.sites import Site
from triage.quoting import quoted


def unpacked(scene: Scene) -> Iterator[Remedy]:
    statement = scene.stack[0] if scene.stack and scene.says("values to unpack") else None
    if not statement or not isinstance(statement.node, ast.Assign):
        return
    target, value = statement.at(statement.node.targets[0]), statement.part("value")
    names = [target.at(node).code for node in getattr(target.node, "elts", ())]
    returned = _returned(scene, value) or ["_"] * (scene.seen(value).length or 0)
    places = [name if name in returned else meant(name, returned, returned) for name in names]
    new = []
    if len(returned) > len(names) and all(places):
        new = [
            dict(zip(places, names, strict=True)).get(name, name if value.callee == "prepare" else "_")
            for name in returned
        ]
    elif len(returned) > len(names) and value.callee == "precision_recall_fscore_support":
        new = [*names, "_"]
    elif len(returned) < len(names) and names[len(returned) :] == ["_"] * (len(names) - len(returned)):
        new = names[: len(returned)]
    title, cause = "Another number of values is unpacked", f"{quoted(value.callee)} returns {len(returned)}."
    yield Remedy("fix:unpacking", title, cause, "Name each", target.replaced(", ".join(new)) if new else [])


def swapped(scene: Scene) -> Iterator[Remedy]:
    for site in filter(scene.may_have_run, scene.nodes(ast.Assign)):
        target = site.at(site.node.targets[0])  # type: ignore[attr-defined]
        names = [target.at(node).code for node in getattr(target.node, "elts", ())]
        returned = _returned(scene, site.part("value")) if len(names) == 2 else []
        if len(returned) == 2 and (names[0] == returned[1] or names[1] == returned[0]):
            title, cause = "Two results are unpacked in the other order", f"It returns {quoted(', '.join(returned))}."
            yield Remedy("fix:unpacking", title, cause, "Swap them", target.replaced(", ".join(names[::-1])))


def of_loader(scene: Scene) -> Iterator[Remedy]:
    """Another loop over the same loader shows what its batches hold."""
    loop = scene.stack[0] if scene.stack and scene.says("values to unpack") else None
    if loop and isinstance(loop.node, ast.For):
        names = {site.code for site in loop.part("target").within(ast.Name)}
        sources = {site.code for site in loop.part("iter").within(ast.Name)}
        for other in (site for site in scene.nodes(ast.For) if site.part("iter").code in sources):
            if (
                names < {site.code for site in other.part("target").within(ast.Name)}
                and loop.part("iter").callee != "enumerate"
            ):
                title, cause = "Another number of values is unpacked", "Another loop over it names more."
                yield Remedy(
                    "fix:unpacking", title, cause, "Name each", loop.part("target").replaced(other.part("target").code)
                )


def _returned(scene: Scene, call: Site) -> list[str]:
    """The names of what one of the user's functions returns."""
    if call.callee == "prepare":
        return [site.code for site in call.positionals]
    owned = (site for site in scene.nodes(ast.Return) if site.definition and site.definition.name == call.callee)
    return [site.at(node).code for site in list(owned)[:1] for node in getattr(site.part("value").node, "elts", ())]


def one_of_one(scene: Scene) -> Iterator[Remedy]:
    """A list or a tuple of one element is asked for what its element has."""
    for site, seen in scene.parts(ast.Attribute, ast.Subscript):
        holder = site.part("value")
        held = scene.seen(holder)
        if (
            seen.lacking
            and site.name
            and held.length == 1
            and held.depth == 1
            and held.leaf
            and held.leaf.shape is None
        ):
            made = holder.origin()
            is_element = isinstance(made.node, ast.Call) and not scene.mentions(f"{holder.code}[0]")
            title, cause = f"{quoted(holder.code)} is a {held.type} of one", "What is asked for belongs to its element."
            yield Remedy(
                "fix:one-element", title, cause, "Take that", (made if is_element else holder).followed_by("[0]")
            )


def values_and_indices(scene: Scene) -> Iterator[Remedy]:
    for site, seen in scene.parts(ast.Name):
        made = site.origin()
        if seen.type == "max" and made.callee == "max" and words(site.name) & {"pred", "predicted", "idx", "index"}:
            title, cause = "`max` over a dimension returns a pair", "It has the values and their indices."
            yield Remedy("fix:whole-output", title, cause, "Take the indices", made.followed_by(".indices"))


def not_a_list(scene: Scene) -> Iterator[Remedy]:
    for keyword, _ in scene.parts(ast.keyword):
        given = keyword.part("value")
        kind = scene.seen(given).type or given.origin().callee
        is_refused = kind and scene.says(rf"list \(not .{kind}.\)|'{kind}' object is not iterable")
        if is_refused and keyword.name.endswith("s") and kind not in ("int", "NoneType", "method"):
            title, cause = f"`{keyword.name}` takes a list", f"It is given one {quoted(kind)}."
            yield Remedy("fix:one-element", title, cause, "Put it in a list", given.replaced(f"[{given.code}]"))
    call = scene.running("select") if scene.says("'int' object is not iterable") else None
    for given in call.positionals[:1] if call else ():
        title, cause = "`select` takes the rows' numbers", "It is given how many."
        yield Remedy("fix:wrong-form", title, cause, "Give it a range", given.replaced(f"range({given.code})"))


def many_for_one(scene: Scene) -> Iterator[Remedy]:
    call = scene.running("item") if scene.says("elements cannot be converted to Scalar") else None
    if call and call.parent.callee == "extend":
        title, cause = "`item` is for a tensor of one element", "This one holds a whole batch."
        edits = call.replaced(f"{call.receiver.code}.flatten().tolist()")
        yield Remedy("fix:wrong-form", title, cause, "Take them all", edits)
    for site, seen in scene.parts(ast.Subscript) if scene.says(r"KeyError: tensor\(|unhashable type: 'numpy") else ():
        key = site.part("slice")
        if not seen.type and (shape := scene.seen(key).shape) is not None and sum(shape) == len(shape):
            title, cause = "A tensor is used as a key", "A dict does not take it for the number that it holds."
            yield Remedy("fix:wrong-form", title, cause, "Use its number", key.followed_by(".item()"))


def loss_alone(scene: Scene) -> Iterator[Remedy]:
    is_alone = scene.says("iteration over a 0-d tensor") and scene.passes_through("prediction_step")
    for site in scene.nodes(ast.Return) if is_alone else ():
        function = site.definition
        if function and function.name == "compute_loss" and function.code.count("return_outputs") == 1:
            made = (call.target for call in function.within(ast.Call) if call.function.code == "model")
            loss = site.part("value")
            edits = [
                e
                for name in filter(None, made)
                for e in loss.replaced(f"({loss.code}, {name}) if return_outputs else {loss.code}")
            ]
            title, cause = "`compute_loss` ignores `return_outputs`", "An evaluation asks for the outputs too."
            yield Remedy("fix:return-outputs", title, cause, "Return them then", edits[:1])


def misplaced(scene: Scene) -> Iterator[Remedy]:
    """Positional arguments that are named like other parameters than those that they fill."""
    known = {name: names for record in scene.inspected for name, names in record.get("signatures", {}).items()}
    for call in filter(scene.may_have_run, scene.nodes(ast.Call)):
        takes, given = known.get(call.function.code, ()), call.positionals
        named = [(at, name) for at, site in enumerate(given[: len(takes)]) if (name := _parameter_for(site, takes))]
        moved = {at: takes.index(name) for at, name in named if takes[at] != name}
        title, cause = (
            f"`{call.callee}` is given its arguments in another order",
            f"It takes {', '.join(map(quoted, takes[:6]))}.",
        )
        if moved and {*moved} == {*moved.values()}:
            edits = [edit for at, to in moved.items() for edit in given[to].replaced(given[at].code)]
            yield Remedy("fix:argument-order", title, cause, "Put them in that order", edits)
        elif moved and call.callee.endswith("Trainer") and {*moved} == {*range(min(moved), len(given))}:
            edits = [edit for at, to in moved.items() for edit in given[at].replaced(f"{takes[to]}={given[at].code}")]
            yield Remedy("fix:argument-order", title, cause, "Pass them by name", edits)


def _parameter_for(site: Site, names: list[str]) -> str:
    name = f"{site.name}_dataset" if isinstance(site.node, ast.Subscript) else site.name
    name = re.sub(r"^test_", "eval_", name) if "eval_dataset" in names else name
    return name if name in names else meant(name, names) if name else ""


def uninitialised(scene: Scene) -> Iterator[Remedy]:
    """A total or a list that a loop adds to, and that nothing starts."""
    found = scene.says(r"(?:NameError: name|local variable) '(\w+)'")
    site = scene.stack[0] if found and scene.stack else None
    loop = site.module.enclosing(site.node, ast.For) if site else None
    if not (found and site and loop) or any(item.value for item in site.module.reaching(found[1], site.node)):
        return
    is_sum = isinstance(site.node, ast.AugAssign) and site.part("target").code == found[1]
    start = "0" if is_sum else "[]" if re.match(rf"{found[1]}\.(append|extend)\(", site.code) else ""
    outer = site.module.enclosing(loop, ast.For) if "step" in found[1] else None
    edits = site.at(outer or loop).before(f"{found[1]} = {start}") if start else []
    title, cause = f"{quoted(found[1])} has no first value", "The loop adds to it."
    yield Remedy("fix:uninitialised", title, cause, "Start it before the loop", edits)


def single_id(scene: Scene) -> Iterator[Remedy]:
    site = scene.failing_expression if scene.says(r'concatenate list \(not "int"\)|for \+: .int. and .list') else None
    if site and isinstance(site.node, ast.BinOp):
        ids = [part for part in (site.part("left"), site.part("right")) if part.name.endswith("_id")]
        title, cause = "A token's id is added to a list", "`+` joins a list only to another."
        edits = [edit for part in ids for edit in part.replaced(f"[{part.code}]")]
        yield Remedy("fix:one-for-list", title, cause, "Put it in a list", edits)


FOR_FAILURE = (
    *(unpacked, of_loader, one_of_one, values_and_indices, not_a_list, single_id),
    *(many_for_one, loss_alone, misplaced, swapped, uninitialised),
)

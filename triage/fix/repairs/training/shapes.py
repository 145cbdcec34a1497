"""The user's own layers and losses: a size that does not fit, and outputs of another shape than their targets."""

import ast
import math
import re
from collections.abc import Iterator

from triage.fix.repairs.data.labels import shifted
from triage.fix.repairs.origins import trail
from triage.fix.repairs.scene import Record, Remedy, Scene
from triage.fix.repairs.sites import Site
from triage.rewrite.documents import Edit

_BY_CLASS = ("cross_entropy", "nll_loss")
_BY_ELEMENT = ("binary_cross_entropy", "binary_cross_entropy_with_logits", "mse_loss", "l1_loss")
_FIRST = {"Linear": "in_features", "Embedding": "num_embeddings", "LSTM": "input_size", "GRU": "input_size"}


def _loss_call(scene: Scene) -> tuple[Site, Site] | None:
    """Its outputs and its targets."""
    for call, _ in scene.parts(ast.Call) if scene.passes_through(*_BY_CLASS, *_BY_ELEMENT) else ():
        given = (call.argument("input", 0), call.argument("target", 1))
        is_loss = call.callee in (*_BY_CLASS, *_BY_ELEMENT) or scene.seen(call.function).is_a("_Loss")
        if is_loss and given[0] and given[1]:
            return given[0], given[1]
    return None


def loss_shapes(scene: Scene) -> Iterator[Remedy]:
    if not (found := _loss_call(scene)) or not scene.says(r"(?i)size|target|dimension"):
        return
    output, target = found
    has, wants = (list(scene.seen(site).shape or ()) for site in found)
    edits: list[Edit] = []
    if scene.passes_through(*_BY_ELEMENT):
        edits = output.followed_by(".squeeze(-1)") if has == [*wants, 1] else edits
        edits = target.followed_by(".squeeze(-1)") if wants == [*has, 1] else edits
        if len(has) == 2 and len(wants) == 2 and has[0] == wants[0] and has[1] != wants[1]:
            edits = _head(scene, has[1], wants[1])
    elif "int" not in scene.seen(target).dtype and "int" in scene.seen(output).dtype:
        edits = [*output.replaced(target.code), *target.replaced(output.code)]
    elif len(has) == 2 and wants == [has[0], 1]:
        edits = target.followed_by(".squeeze(1)")
    elif len(has) == 2 and wants == has and scene.seen(target).high == 1:
        edits = target.followed_by(".argmax(dim=1)")
    elif len(has) + len(wants) > 3 and math.prod(has[:-1]) == math.prod(wants):
        edits = output.followed_by(".flatten(0, -2)" * (len(has) > 2)) + target.followed_by(
            ".flatten()" * (len(wants) > 1)
        )
    elif len(has) == 3 and wants == has[:1]:
        states = (site for site in scene.nodes(ast.Attribute) if site.name == "last_hidden_state")
        edits = [
            e for site in states if not isinstance(site.parent.node, ast.Subscript) for e in site.followed_by("[:, 0]")
        ]
    title, cause = "The outputs and the targets do not fit the loss", f"Their shapes are {has} and {wants}."
    yield Remedy("fix:loss-shapes", title, cause, "Give them the shapes that it takes", edits)


def own_head(scene: Scene) -> Iterator[Remedy]:
    found, label = _loss_call(scene), scene.says(r"Target (-?\d+) is out of bounds")
    shape = scene.seen(found[0]).shape if found else None
    classes = shape[1] if shape else int((scene.warns("label-out-of-range") or {}).get("classes", 0))
    if not (label and classes):
        return
    seen = scene.seen(found[1]) if found else None
    column = scene.label[1] if scene.label[1].get("kind") == "int" else {}
    low = column.get("low", seen.low if seen and seen.low is not None else 0)
    high = max(column.get("high", 0), int(label[1]), (seen and seen.high) or 0)
    title = "A label is outside the model's classes"
    cause = f"The labels run from {low} to {high}, and the model has {classes} outputs, numbered from 0."
    if not _head(scene, classes, classes + 1):
        return
    if low == 1 and high == classes:
        effect = "The model's class 0 is your label 1."
        yield Remedy("label-out-of-range", title, cause, "Number the labels from 0", shifted(scene, "- 1"), effect)
    if low >= 0:
        yield Remedy("label-out-of-range", title, cause, f"Give it {high + 1}", _head(scene, classes, high + 1))


def _head(scene: Scene, old: int, new: int) -> list[Edit]:
    heads = [item for item in scene.rehearsal.records("layer") if item["type"] == "Linear" and item["weight"][0] == old]
    call = _made(scene, heads[-1]) if heads else None
    given = call.argument("out_features", 1) if call else None
    return _resized(scene, given, new, {}, is_shared=True) if given else []


def input_size(scene: Scene) -> Iterator[Remedy]:
    running = [item for item in scene.rehearsal.records("layer") if item["input"]]
    # The small model's width is not the real one.
    if not running or scene.rehearsal.records("shrunk") or not (call := _made(scene, running[-1])):
        return
    layer, kind = running[-1], running[-1]["type"]
    given = call.argument(_FIRST.get(kind, ""), 0)
    if given and kind == "Embedding" and scene.says("index out of range"):
        high = max(column.get("high", 0) for column in scene.columns.values()) if scene.columns else 0
        counted = trail(scene, given)[-1]
        is_short_by_one = counted.callee == "len" and high in (0, layer["weight"][0])
        edits = counted.replaced(f"{counted.code} + 1") if is_short_by_one else []
        edits = edits or (_resized(scene, given, high + 1, {}, is_shared=True) if high >= layer["weight"][0] else [])
        title, cause = "An id is past the end of the embedding table", f"The table has {layer['weight'][0]} rows."
        yield Remedy("fix:layer-size", title, cause, "Make room for every id", edits)
    elif given and scene.says(r"mat1 and mat2 shapes|input_size|channels|normalized_shape|running_mean should"):
        size = layer["input"][1 if re.match("Conv|Batch", kind) else -1]
        title = f"A `{kind}` layer expects another size than it is given"
        cause = f"Its input has the shape {layer['input']}."
        running_call = next((site for site, _ in scene.parts(ast.Call) if site.positionals), None)
        function = running_call.definition if running_call else None
        views = (
            [site for site in function.within(ast.Call) if re.search(r"\.(view|reshape)\(-1, [^,]+\)$", site.code)]
            if function
            else []
        )
        if kind == "Conv2d" and running_call and len(layer["input"]) == 3 and layer["weight"][1] == 1:
            yield Remedy(
                "fix:layer-size",
                title,
                cause,
                "Add the channel",
                running_call.positionals[0].followed_by(".unsqueeze(1)"),
            )
        elif kind == "Linear" and len(views) == 1:
            yield Remedy(
                "fix:layer-size",
                title,
                cause,
                "Keep the batch's rows",
                views[0].replaced(f"{views[0].receiver.code}.flatten(1)"),
            )
        elif kind == "Linear" and running_call and math.prod(layer["input"][1:]) == layer["weight"][1]:
            yield Remedy(
                "fix:layer-size", title, cause, "Flatten it", running_call.positionals[0].followed_by(".flatten(1)")
            )
        elif not (kind == "Conv1d" and layer["input"][-1] == layer["weight"][1]):
            yield Remedy(
                "fix:layer-size", title, cause, f"Have it take {size}", _resized(scene, given, size, layer["sizes"])
            )
        elif running_call:
            edits = running_call.positionals[0].followed_by(".transpose(1, 2)")
            yield Remedy("fix:layer-size", title, cause, "Put the channels second", edits)


def _made(scene: Scene, layer: Record) -> Site | None:
    statement = scene.statement_at(layer["path"], layer["line"])
    calls = [call for call in statement.within(ast.Call) if call.callee == layer["type"]] if statement else []
    placed = (call for call in calls if call.node.col_offset == layer["column"] and call.node.lineno == layer["line"])  # type: ignore[attr-defined]
    return calls[0] if len(calls) == 1 else next(placed, None)


def _resized(scene: Scene, given: Site, size: int, sizes: Record, is_shared: bool = False) -> list[Edit]:
    """At the number that it comes from, unless that sizes other things too. Then by a name that has the size."""
    sites = trail(scene, given)
    is_alone = all(len(site.module.uses.get(site.name, ())) <= 1 for site in sites if isinstance(site.node, ast.Name))
    if len(sites) > 1 and type(sites[-1].constant) is int and (is_alone or is_shared):
        return sites[-1].replaced(str(size))
    names = [name for name, value in sizes.items() if value == size and re.search(r"(?i)dim|size|hid|feat|emb", name)]
    names = [name for name in names if "batch" not in name.lower()]
    doubled = [f"{given.operand} * 2"] if sizes.get(given.code, 0) * 2 == size else []
    return given.replaced([*doubled, *(names if len(names) == 1 else ()), str(size)][0])


def flattened(scene: Scene) -> Iterator[Remedy]:
    for call, _ in scene.parts(ast.Call) if scene.says(r"shape '\[-1, \d+\]' is invalid") else ():
        if call.callee in ("view", "reshape") and len(scene.seen(call.receiver).shape or ()) == 4:
            title, cause = (
                "The features are flattened to the wrong size",
                f"They have {scene.seen(call.receiver).shape}.",
            )
            yield Remedy(
                "fix:layer-size", title, cause, "Keep the rows", call.replaced(f"{call.receiver.code}.flatten(1)")
            )


def not_contiguous(scene: Scene) -> Iterator[Remedy]:
    views = [
        call for call, _ in scene.parts(ast.Call) if call.callee == "view" and scene.says("view size is not compat")
    ]
    edits = [edit for call in views for edit in call.function.replaced(f"{call.receiver.code}.reshape")]
    title, cause = "`view` needs a contiguous tensor", "A slice or a transposed tensor is not one."
    yield Remedy("fix:view", title, cause, "Use `reshape`", edits)


FOR_FAILURE = (own_head, loss_shapes, input_size, flattened, not_contiguous)

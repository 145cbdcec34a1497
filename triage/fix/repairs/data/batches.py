"""Rows that the user's own dataset or collate function makes, and things that are made but never passed on."""

import ast
import re
from collections.abc import Iterator

from triage.fix.repairs.data.collators import RAGGED
from triage.fix.repairs.scene import Remedy, Scene
from triage.fix.repairs.similar import meant
from triage.fix.repairs.sites import Site
from triage.quoting import quoted
from triage.rewrite.documents import Edit

_FLATTENED = ("squeeze", "flatten", "view", "reshape")
_UNEVEN = rf"{RAGGED}|inhomogeneous|must match the (existing )?size"


def _per_row(scene: Scene) -> list[Site]:
    return [call for call in scene.tokenizer_calls if call.definition and call.definition.name == "__getitem__"]


def extra_dimension(scene: Scene) -> Iterator[Remedy]:
    if not scene.failure or not any(c["depth"] == 2 and c.get("longest") == 1 for c in scene.columns.values()):
        return
    edits = []
    for call in (call for call in _per_row(scene) if call.slot("return_tensors")):
        uses = [call.at(node) for node in call.module.uses.get(call.target, ()) if call.at(node).origin() == call]
        fields = [use.parent for use in uses or [call] if use.parent.name.endswith(("_ids", "_mask"))]
        if len(fields) == len(uses or [call]):
            edits += [e for site in fields if not _is_flattened(site) for e in site.followed_by(".squeeze(0)")]
        elif call.definition and not re.search(r"squeeze|flatten|\[0\]", call.definition.code):
            edits += call.replaced(f"{{key: value.squeeze(0) for key, value in {call.code}.items()}}")
    cause = "With `return_tensors` the tokenizer adds a batch dimension, and the collator then adds another."
    yield Remedy("fix:extra-dimension", "Each row is a batch of one", cause, "Drop that dimension", edits)


def _is_flattened(site: Site) -> bool:
    return site.parent.name in _FLATTENED or site.parent.code.endswith("[0]")


def uneven_rows(scene: Scene) -> Iterator[Remedy]:
    if not scene.says(_UNEVEN):
        return
    title = "The rows have different lengths"
    collator = (scene.last("trainer") or scene.last("loader")).get("collator", "")
    padded = [call for call in scene.tokenizer_calls if (slot := call.slot("padding")) and slot.value == "max_length"]
    edits = [e for call in padded if not call.slot("truncation") for e in call.with_keyword("truncation", "True")]
    cause = "Padding to `max_length` does not shorten a row that is longer."
    yield Remedy("fix:no-truncation", title, cause, "Truncate too", edits, "The end of each longer row is cut off.")
    edits = []
    for call in _per_row(scene) if not collator.startswith("DataCollator") else ():
        if call.slot("max_length") and call not in padded:
            edits += call.with_keyword("padding", call.literal("max_length"))
            edits += call.with_keyword("truncation", "True")
    cause = "Each is tokenized alone, so there is no longer row to pad it to."
    yield Remedy("collator-no-padding", title, cause, "Pad each to `max_length`", edits)
    cause = "They can't be stacked until they are padded."
    yield Remedy("collator-no-padding", title, cause, "Pad them", _padded(scene), "Labels get -100, and the rest 0.")


def _padded(scene: Scene) -> list[Edit]:
    """Every list of sequences that the failing function stacks."""
    failing = [call for call, _ in scene.parts(ast.Call) if call.function.code in ("torch.stack", "torch.tensor")]
    function = failing[0].definition if failing else None
    if not function or function.name == "__getitem__":
        return []
    name, edits = failing[0].name_for("torch.nn.utils.rnn.pad_sequence")
    for call in function.within(ast.Call):
        rows = call.positionals[0] if call.function.code == failing[0].function.code and call.positionals else None
        keys = (key for key, column in scene.columns.items() if column.get("longest") != column.get("shortest"))
        if rows and (call == failing[0] or any(key and key in rows.code and not key.isdecimal() for key in keys)):
            code = rows.code if call.callee == "stack" else f"[torch.tensor(row) for row in {rows.code}]"
            fill = ", padding_value=-100" * bool(re.search("label|tag", rows.code))
            edits += call.replaced(f"{name}({code}, batch_first=True{fill})")
    return edits


def never_passed(scene: Scene) -> Iterator[Remedy]:
    """A collator that the user wrote or made, and that nothing reads."""
    if not scene.says(rf"{_UNEVEN}|default_collate|did not return a loss|'list' object has no attr"):
        return
    made = [call.target for call in scene.nodes(ast.Call) if "Collator" in call.callee]
    made += [site.name for site in scene.nodes(ast.FunctionDef) if re.search("(?i)collat|pad_seq", site.code)]
    spare = [name for name in made if name and not any(name in module.uses for module in scene.modules.values())]
    takers = [(scene.trainer, "data_collator")] if scene.trainer else []
    takers = takers or [(site, "collate_fn") for site in scene.calls("torch.*DataLoader")]
    for name in spare if len(spare) == 1 else ():
        ready = ((site, key) for site, key in takers if not site.slot(key) and site.module.reaching(name, site.node))
        edits = [edit for site, key in ready for edit in site.with_keyword(key, name)]
        yield Remedy("fix:never-passed", f"{quoted(name)} is never used", "The default collator is.", "Pass it", edits)


def untokenized(scene: Scene) -> Iterator[Remedy]:
    """The trainer is given the dataset that a tokenized one was made from."""
    trainer = scene.trainer
    if not (trainer and scene.failure and scene.columns) or "input_ids" in scene.columns:
        return
    maps = [call for call in scene.nodes(ast.Call) if call.callee == "map" and call.target and call.precedes(trainer)]
    made = {call.receiver.code: call.target for call in maps if call.target != call.receiver.code}
    edits = []
    for given in filter(None, (trainer.argument("train_dataset", 3), trainer.argument("eval_dataset", 4))):
        for site in [site for site in given.within(ast.Name, ast.Subscript) if site.code in made][:1]:
            edits += site.replaced(made[site.code])
    title, cause = "The trainer is given the rows before tokenizing", "`map` returns a new dataset."
    yield Remedy("fix:untokenized", title, cause, "Give it the mapped one", edits)


def unpacked_batch(scene: Scene) -> Iterator[Remedy]:
    """A batch that is a dict is unpacked as if it were a tuple, which gives its keys."""
    keys = list(scene.columns) if scene.says(r"\bstr\b|values to unpack") else []
    for site in filter(scene.may_have_run, scene.nodes(ast.Assign)):
        target, value = site.at(site.node.targets[0]), site.part("value")  # type: ignore[attr-defined]
        loops = [site.at(item.node).statement for item in site.module.reaching(value.name, value.node)]
        if not isinstance(value.node, ast.Name) or not any(isinstance(loop.node, ast.For) for loop in loops):
            continue
        names = [target.at(node).code.removeprefix("b_") for node in getattr(target.node, "elts", ())]
        taken = [name if name in keys else meant(name.replace("input_mask", "mask"), keys, keys) for name in names]
        if names and all(taken) and len({*taken}) == len(taken):
            edits = value.replaced(", ".join(f"{value.code}[{site.literal(key)}]" for key in taken))
            title, cause = "The batch is a dict", "Unpacking it gives its keys."
            yield Remedy("fix:wrong-form", title, cause, "Read each value by its key", edits)


FOR_FAILURE = (never_passed, untokenized, extra_dimension, uneven_rows, unpacked_batch)

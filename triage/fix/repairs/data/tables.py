"""Data that comes from pandas, and a `DatasetDict` that is taken for a `Dataset` or the reverse."""

import ast
from collections.abc import Iterator

from triage.fix.repairs.common import with_classes
from triage.fix.repairs.data.class_numbers import own_numbers
from triage.fix.repairs.scene import Remedy, Scene
from triage.fix.repairs.sites import Site
from triage.quoting import quoted

_MOST_CLASSES = 200


def string_labels(scene: Scene) -> Iterator[Remedy]:
    record = scene.last("data-frame")
    if not record or not scene.says(r"invalid data type 'str'|dimensions 'str'|np.ndarray of type numpy.(object|str)_"):
        return
    site = scene.statement_at(record.get("path", ""), record.get("line"))
    counts = {
        name: count for name, count in record["classes"].items() if count <= _MOST_CLASSES and scene.mentions(name)
    }
    if site and counts and isinstance(site.node, ast.Assign) and isinstance(site.node.targets[0], ast.Name):
        name = min(counts, key=lambda name: counts[name])
        column = f"{site.node.targets[0].id}[{site.literal(name)}]"
        edits = site.after(f"{column} = {column}.astype({site.literal('category')}).cat.codes.astype(int)")
        if lookup := own_numbers(site):
            edits = site.after(f"{column} = {column}.map(lambda label: {lookup.format('label')})")
        is_classifier = scene.model_is("SequenceClassification") and counts[name] != scene.model.get("classes", 2)
        yield Remedy(
            "fix:string-labels",
            "The labels are strings",
            f"The column {quoted(name)} holds {counts[name]} different strings, and the loss needs class numbers.",
            f"Number the {counts[name]} classes",
            edits and [*edits, *(with_classes(scene, counts[name]) if is_classifier else ())],
            "" if lookup else "Classes are numbered in alphabetical order.",
        )


def row_by_position(scene: Scene) -> Iterator[Remedy]:
    function = scene.stack[0].module.enclosing(scene.stack[0].node, ast.FunctionDef) if scene.stack else None
    is_in_pandas = scene.failure and any(frame.package == "pandas" for frame in scene.failure.frames)
    if not (function and function.name == "__getitem__" and is_in_pandas and scene.says(r"KeyError: (np.int64\()?\d+")):
        return
    site, index = scene.failing_expression, function.args.args[-1].arg
    if site and isinstance(site.node, ast.Subscript) and site.at(site.node.slice).code == index:
        reads = (item for item in site.at(function).within(ast.Subscript) if item.part("slice").code == index)
        frame = _frame_of(site.part("value"))
        same = [item for item in reads if item == site or (frame and _frame_of(item.part("value")) == frame)]
        yield Remedy(
            "fix:row-label",
            "A row is looked up by its label and not its position",
            "After a split or a filter, a pandas index no longer counts from 0.",
            "Use `iloc`",
            [edit for item in same for edit in item.replaced(f"{item.part('value').code}.iloc[{index}]")],
        )


def _frame_of(column: Site) -> str:
    """The data frame that it is a column of, if it is read straight from one."""
    made = column.origin()
    is_column = isinstance(made.node, ast.Attribute | ast.Subscript) and made.name not in ("values", "iloc", "loc")
    return made.part("value").origin().code if is_column and made.part("value").code != "self" else ""


def splits(scene: Scene) -> Iterator[Remedy]:
    title, cause = "The data is a `DatasetDict`", "Without `split`, `load_dataset` returns every split, by name."
    site = scene.failing_expression
    if scene.says("'DatasetDict' object has no attribute") and site and isinstance(site.node, ast.Attribute):
        data = site.at(site.node.value)
        yield Remedy("fix:splits", title, cause, "Take `train`", data.replaced(f"{data.code}[{site.literal('train')}]"))
    given = scene.trainer.argument("train_dataset", 3) if scene.trainer else None
    if (
        given
        and scene.says(r"Please first select a split|KeyError: 0\b|must be a `Dataset`.*DatasetDict")
        and scene.stack
    ):
        is_running = (
            scene.says("select a split|DatasetDict")
            or scene.seen(given).is_a("DatasetDict")
            or _has_splits(scene, given)
        )
        edits = given.replaced(f"{given.operand}[{given.literal('train')}]") if is_running else []
        yield Remedy("fix:splits", title, cause, "Take `train`", edits)
    for loader in scene.calls("torch.*DataLoader")[:1] if scene.says("Please first select a split") else ():
        if (rows := loader.argument("dataset", 0)) and not scene.trainer:
            yield Remedy("fix:splits", title, cause, "Take `train`", rows.followed_by(f"[{rows.literal('train')}]"))
    if scene.says("Column '?train'? (doesn't exist|not in the dataset)") and scene.stack:
        asked = (item for item in scene.nodes(ast.Subscript) if item.code[-9:] in ('["train"]', "['train']"))
        edits = [edit for item in asked for edit in item.replaced(item.code[:-9])]
        cause = "With `split`, `load_dataset` returns that split itself."
        yield Remedy("fix:splits", "The data is one split already", cause, "Use it as it is", edits)


def _has_splits(scene: Scene, data: Site) -> bool:
    value = scene.value(data.code)
    return bool(value and "train" in value.items)


def stratified(scene: Scene) -> Iterator[Remedy]:
    call = scene.running("train_test_split") if scene.says("only supported for ClassLabel column") else None
    if call and (column := call.argument("stratify_by_column")):
        data, value = call.receiver.code, scene.value(call.receiver.code)
        held = value.items.get(str(getattr(column.origin().node, "value", ""))) if value else None
        is_number = held and "int" in (held.dtype or "")
        kind, imports = call.name_for("datasets.ClassLabel")
        cast = f"{data}.cast_column({column.code}, {kind}(num_classes=max({data}[{column.code}]) + 1))"
        encoded = call.receiver.replaced(f"{data}.class_encode_column({column.code})")
        yield Remedy(
            "fix:stratify",
            "The column to stratify by is not a `ClassLabel`",
            "`datasets` stratifies only by a column whose classes it knows.",
            "Encode its classes first",
            [*call.receiver.replaced(cast), *imports] if is_number else encoded,
            "" if is_number else "Classes are numbered from 0 in the order of their text, so 10 comes before 2.",
        )


FOR_FAILURE = (string_labels, row_by_position, splits, stratified)

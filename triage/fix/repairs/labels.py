"""Labels that the model can't train on as they are."""

import ast
from collections.abc import Iterator

from triage.fix.repairs.common import on_datasets
from triage.fix.repairs.scene import LABELS, Remedy, Scene
from triage.fix.repairs.sites import Site
from triage.quoting import quoted
from triage.rewrite.documents import Edit

_LABEL_NAMES = ("target", "class", "category", "sentiment", "intent", "topic", "y", "score", "rating", "stars")
_INPUTS = ("input_ids", "attention_mask", "token_type_ids")


def _with_classes(scene: Scene, count: int) -> list[Edit]:
    edits = []
    for model in scene.models:
        given = model.argument("config")
        site = given.origin() if given and isinstance(given.origin().node, ast.Call) else model
        present = site.argument("num_labels")
        is_named = present and present.origin() != present and isinstance(present.origin().node, ast.Constant)
        edits += (
            present.origin().replaced(str(count))
            if present and is_named
            else site.with_keyword("num_labels", str(count))
        )
    return list(dict.fromkeys(edits))


def string_labels(scene: Scene) -> Iterator[Remedy]:
    name, column = scene.label
    if column.get("kind") != "str" or column["depth"] or not scene.model_is("SequenceClassification"):
        return
    count, edits = column["distinct"], _encoded(scene, name)
    edits += _with_classes(scene, count) if edits and count != scene.model.get("classes") else []
    yield Remedy(
        "fix:string-labels",
        "The labels are strings",
        f"The column {quoted(name)} holds {count} different strings, and the loss needs class numbers.",
        f"Number the {count} classes, and give the model as many outputs",
        edits,
        "Classes are numbered in alphabetical order. The column's `ClassLabel` feature has the names.",
    )


def _encoded(scene: Scene, name: str) -> list[Edit]:
    """Before the data is split, where that can be done, so that every split has the same numbers."""
    tables = [record for record in scene.rehearsal.records("table") if name in record["columns"]]
    splits = [site for site in scene.calls("*.train_test_split") if "sklearn" not in site.module.code]
    first = scene.statement_at(tables[0].get("path", ""), tables[0].get("line")) if tables else None
    maps = [call for call in first.within(ast.Call) if call.callee == "map"] if first else []
    is_renamed = any(scene.mentions(word) for word in ("rename_column", "Dataset.from_dict"))
    for call in (
        [*(() if is_renamed else splits), *maps][:1]
        if len({item.get("line") for item in tables}) == 1 or splits
        else ()
    ):
        dataset = call.at(call.node.func.value)  # type: ignore[attr-defined]
        encode = f"{dataset.code}.class_encode_column({call.literal(name)})"
        return (
            call.before(f"{dataset.code} = {encode}")
            if isinstance(dataset.node, ast.Name)
            else dataset.replaced(encode)
        )
    return on_datasets(scene, lambda dataset: f'{dataset}.class_encode_column("{name}")')


def classes(scene: Scene) -> Iterator[Remedy]:
    name, column = scene.label
    have = scene.model.get("classes")
    if not have or have == 1 or column.get("kind") != "int" or not scene.model_is("Classification"):
        return
    low, high = column.get("low", 0), column.get("high", 0)
    if (column["depth"] and scene.model_is("SequenceClassification")) or (low >= 0 and high < have):
        return
    title = "A label is outside the model's classes"
    cause = f"The labels run from {low} to {high}, and the model has {have} classes, numbered from 0."
    if low and not column["depth"] and (high - low + 1 == have or low < 0):
        shift = f"- {low}" if low > 0 else f"+ {-low}"
        edits = on_datasets(scene, lambda data: f'{data}.map(lambda row: {{"{name}": row["{name}"] {shift}}})')
        edits += _with_classes(scene, high - low + 1) if edits and high - low + 1 > have else []
        effect = f"The model's class 0 is your label {low}."
        yield Remedy("label-out-of-range", title, cause, "Number the labels from 0", edits, effect)
    if low >= 0:
        effect = f"Classes below {low} are never used." if low else ""
        action = f"Give the model {high + 1} outputs"
        yield Remedy("label-out-of-range", title, cause, action, _with_classes(scene, high + 1), effect)


def float_labels(scene: Scene) -> Iterator[Remedy]:
    """For several labels a row, and for regression."""
    name, column = scene.label
    is_multiple = column.get("depth") == 1 and scene.model_is("SequenceClassification")
    is_regression = column.get("depth") == 0 and scene.model.get("classes") == 1
    if column.get("kind") not in ("int", "bool") or not (is_multiple or is_regression):
        return
    title = "The labels are integers, and this loss needs floats"
    cause = f"{'Multi-label classification' if is_multiple else 'Regression'} compares the outputs with float labels."
    problem = []
    if is_multiple and scene.model.get("problem") != "multi_label_classification":
        problem = [
            e for m in scene.models for e in m.with_keyword("problem_type", m.literal("multi_label_classification"))
        ]
    for value in _label_values(scene, name):
        if edits := _as_floats(value):
            yield Remedy("fix:integer-labels", title, cause, "Make the labels floats", [*edits, *problem])
    if trainer := scene.trainer:
        value, imports = trainer.name_for("datasets.Value")
        feature = f'{value}("float32")'
        if is_multiple:
            sequence, more = trainer.name_for("datasets.Sequence")
            feature, imports = f"{sequence}({feature})", trainer.importing("import datasets")
            feature = 'datasets.Sequence(datasets.Value("float32"))' if more else feature
        edits = on_datasets(scene, lambda dataset: f'{dataset}.cast_column("{name}", {feature})')
        yield Remedy(
            "fix:integer-labels", title, cause, "Cast the labels to floats", edits and [*edits, *imports, *problem]
        )


def _label_values(scene: Scene, name: str) -> Iterator[Site]:
    """The expressions that the user's code stores under the label's key."""
    for module in scene.modules.values():
        for node in module.nodes(ast.Assign):
            if getattr(getattr(node.targets[0], "slice", None), "value", None) == name:
                yield Site(scene.project, module, node.value)
        for mapping in module.nodes(ast.Dict):
            values = (v for k, v in zip(mapping.keys, mapping.values, strict=True) if getattr(k, "value", None) == name)
            yield from (Site(scene.project, module, value) for value in values)


def _as_floats(value: Site) -> list[Edit]:
    node = value.node
    while isinstance(node, ast.ListComp):
        node = node.elt
    inner = value.at(node)
    if isinstance(node, ast.Call) and inner.callee == "int":
        return inner.at(node.func).replaced("float")
    if isinstance(node, ast.Call) and inner.callee == "tensor":
        return inner.with_keyword("dtype", f"{inner.at(node.func).code.removesuffix('tensor')}float")
    return inner.replaced(f"float({inner.code})") if isinstance(node, ast.IfExp | ast.Compare) else []


def regression(scene: Scene) -> Iterator[Remedy]:
    name, column = scene.label
    if "float" not in column.get("kind", "") or column["depth"] or (scene.model.get("classes") or 1) == 1:
        return
    title, count = "The labels are floats, and the model is a classifier", scene.model["classes"]
    cause = f"With {count} outputs and float labels, the model expects {count} labels in each row."
    if not column["whole"]:
        yield Remedy(
            "fix:float-labels", title, cause, "Give the model one output, for regression", _with_classes(scene, 1)
        )
    elif not column["missing"] and scene.trainer:
        value, imports = scene.trainer.name_for("datasets.Value")
        edits = on_datasets(scene, lambda dataset: f'{dataset}.cast_column("{name}", {value}("int64"))')
        yield Remedy("fix:float-labels", title, cause, "Cast the labels to integers", edits and [*edits, *imports])


def no_labels(scene: Scene) -> Iterator[Remedy]:
    record, trainer = scene.last("trainer"), scene.trainer
    is_stock = record.get("type") in ("Trainer", "Seq2SeqTrainer") and not scene.mentions("compute_loss")
    is_plain = record.get("collator") in ("default_data_collator", "DataCollatorWithPadding", "DefaultDataCollator")
    if not (trainer and is_stock and is_plain and "input_ids" in scene.columns) or {*LABELS} & {*scene.columns}:
        return
    title = "The batches have no labels"
    if scene.model_is("CausalLM", "LMHeadModel", "MaskedLM") and (tokenizer := scene.tokenizer_at(trainer)):
        name, imports = trainer.name_for("transformers.DataCollatorForLanguageModeling")
        code = f"{name}({tokenizer}, mlm={scene.model_is('MaskedLM')})"
        edits = [*trainer.with_keyword("data_collator", code, 2), *imports]
        cause = "The model computes a loss only if it is given `labels`, and the rows have only the inputs."
        yield Remedy("labels-missing", title, cause, "Have the collator make labels from the inputs", edits)
    elif scene.model_is("Classification"):
        depth = int(scene.model_is("TokenClassification"))
        others = [name for name, c in scene.columns.items() if name not in _INPUTS and c["depth"] == depth]
        likely = [
            name for name in others if any(word in name.lower().split("_") for word in (*LABELS, *_LABEL_NAMES, "tags"))
        ]
        numeric = [name for name in others if scene.columns[name]["kind"] == "int" and "id" not in name.lower()]
        for column in (likely or numeric) if len(likely or numeric) == 1 else ():
            edits = on_datasets(scene, lambda dataset: f'{dataset}.rename_column("{column}", "labels")')  # noqa: B023
            cause = (
                f"`Trainer` passes on only a column that is called `label` or `labels`, and yours is {quoted(column)}."
            )
            yield Remedy(
                "labels-missing", title, cause, f"Rename {quoted(column)} to `labels`", edits * column.isidentifier()
            )


def _crashed_on_labels(scene: Scene) -> Iterator[Remedy]:
    if scene.says(
        r"too many dimensions 'str'|Unable to create tensor|invalid data type 'str'|must be real number, not str"
    ):
        yield from string_labels(scene)
    if scene.says(r"Target -?\d+ is out of bounds|device-side assert|CUBLAS_STATUS") or scene.warns(
        "label-out-of-range"
    ):
        yield from classes(scene)
    if scene.says(
        r"can't be cast to the desired output type|Found dtype Long|Expected input batch_size|floating point type"
    ):
        yield from float_labels(scene)
    if scene.says(r"Target size .* must be the same as input size|expected (scalar type|target dtype to be) Long"):
        yield from regression(scene)
    if scene.says(r"did not return a loss"):
        yield from no_labels(scene)


FOR_FAILURE = (_crashed_on_labels,)
FORESEEN = (classes, no_labels)

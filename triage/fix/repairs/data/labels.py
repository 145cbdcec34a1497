"""Labels that the model can't train on as they are."""

import ast
import re
from collections.abc import Iterator

from triage.fix.repairs.common import on_datasets, with_classes
from triage.fix.repairs.scene import LABELS, Record, Remedy, Scene
from triage.fix.repairs.sites import Site
from triage.quoting import quoted
from triage.rewrite.documents import Edit

_LABEL_NAMES = ("target", "class", "category", "sentiment", "intent", "topic", "y", "score", "rating", "stars")
_MAKE_NO_LABELS = (
    *("default_data_collator", "DefaultDataCollator", "DataCollatorWithPadding"),
    *("DataCollatorForTokenClassification", "DataCollatorForSeq2Seq"),
)
_NO_LOSS = r"did not return a loss|KeyError: 'labels?'|'NoneType' object|be Tensor, not NoneType|decoder_input_ids"
_INPUTS = ("input_ids", "attention_mask", "token_type_ids")


def string_labels(scene: Scene) -> Iterator[Remedy]:
    name, column = scene.label
    if column.get("kind") != "str" or column["depth"] or not scene.model_is("SequenceClassification"):
        return
    count = column["distinct"]
    for edits, effect in _encodings(scene, name):
        edits += with_classes(scene, count) if edits and count != scene.model.get("classes") else []
        yield Remedy(
            "fix:string-labels",
            "The labels are strings",
            f"The column {quoted(name)} holds {count} different strings, and the loss needs class numbers.",
            f"Number the {count} classes, and give the model as many outputs",
            edits,
            f"Classes are numbered in alphabetical order. {effect}",
        )


def _encodings(scene: Scene, name: str) -> Iterator[tuple[list[Edit], str]]:
    """First those that give every split the same numbers: before the data is split, or from one list of classes."""
    named = "The column's `ClassLabel` feature has the names."
    tables = [record for record in scene.rehearsal.records("table") if name in record["columns"]]
    splits = scene.calls("*.train_test_split", "sklearn.*")
    first = scene.statement_at(tables[0].get("path", ""), tables[0].get("line")) if tables else None
    maps = [call for call in first.within(ast.Call) if call.callee == "map"] if first else []
    renames = [site for site in scene.calls("*.rename_column|*.rename_columns") if name in site.code]
    is_made = not scene.rehearsal.records("table") or name not in scene.rehearsal.records("table")[0]["columns"]
    has_it = [
        site
        for site in splits
        if not is_made
        and all(item.code in site.receiver.code or item.statement.precedes(site.statement) for item in renames)
    ]
    for call in has_it[:1]:
        yield _encoded_before(call, name), named
    train = scene.trainer.argument("train_dataset", 3) if scene.trainer else None
    if train and not has_it and not scene.mentions("label_classes"):
        feature, imports = train.name_for("datasets.ClassLabel")
        listing = f'label_classes = {feature}(names=sorted({train.code}.unique("{name}")))'
        yield (
            [*on_datasets(scene, lambda data: f'{data}.cast_column("{name}", label_classes)', listing), *imports],
            named,
        )
    for call in maps[:1] if not has_it and len({record.get("line") for record in tables}) == 1 else ():
        yield _encoded_before(call, name), "Each split is numbered by itself, so check that each has every class."


def _encoded_before(call: Site, name: str) -> list[Edit]:
    dataset = call.receiver
    encode = f"{dataset.code}.class_encode_column({call.literal(name)})"
    return call.before(f"{dataset.code} = {encode}") if isinstance(dataset.node, ast.Name) else dataset.replaced(encode)


def classes(scene: Scene) -> Iterator[Remedy]:
    name, column = scene.label
    have = scene.model.get("classes")
    column = column or _of_batch(scene)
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
        edits = edits if scene.last("trainer") and not scene.mentions("__getitem__") else shifted(scene, shift)
        edits += with_classes(scene, high - low + 1) if edits and high - low + 1 > have else []
        effect = f"The model's class 0 is your label {low}."
        yield Remedy("label-out-of-range", title, cause, "Number the labels from 0", edits, effect)
    if low >= 0:
        effect = f"Classes below {low} are never used." if low else ""
        action = f"Give the model {high + 1} outputs"
        yield Remedy("label-out-of-range", title, cause, action, with_classes(scene, high + 1), effect)


def _of_batch(scene: Scene) -> Record:
    """Where no dataset was recorded: the labels that the model was given, if they show that classes start at 0."""
    given = (scene.seen(site.part("value")) for site, _ in scene.parts(ast.keyword, frames=2) if site.name == "labels")
    seen = next((item for item in given if item.shape and item.low in (0, -100)), None)
    return {"kind": "int", "depth": len(seen.shape or ()) - 1, "low": 0, "high": seen.high} if seen else {}


def no_labels(scene: Scene) -> Iterator[Remedy]:
    record, trainer = scene.last("trainer"), scene.trainer
    is_stock = record.get("type") in ("Trainer", "Seq2SeqTrainer") and not scene.mentions("compute_loss")
    is_stock |= record.get("library") == "transformers" and bool(scene.says(_NO_LOSS))
    is_plain = record.get("collator") in _MAKE_NO_LABELS
    if not (trainer and is_stock and is_plain and "input_ids" in scene.columns) or {*LABELS} & {*scene.columns}:
        return
    title = "The batches have no labels"
    if scene.model_is("CausalLM", "LMHeadModel", "MaskedLM") and (tokenizer := scene.tokenizer_at(trainer)):
        name, imports = trainer.name_for("transformers.DataCollatorForLanguageModeling")
        code = f"{name}({tokenizer}, mlm={scene.model_is('MaskedLM')})"
        edits = [*trainer.with_keyword("data_collator", code, 2), *imports]
        cause = "The model computes a loss only if it is given `labels`, and the rows have only the inputs."
        yield Remedy("labels-missing", title, cause, "Have the collator make labels from the inputs", edits)
    elif scene.model.get("seq2seq"):
        for column in [name for name in scene.columns if re.fullmatch(r"(target|output|label)s?_?(input_)?ids", name)][
            :1
        ]:
            edits = on_datasets(scene, lambda dataset: f'{dataset}.rename_column("{column}", "labels")')  # noqa: B023
            cause = f"The decoder is trained on the column `labels`, and yours is {quoted(column)}."
            yield Remedy("labels-missing", title, cause, f"Rename {quoted(column)} to `labels`", edits)
    elif scene.model_is("Classification"):
        depth = int(scene.model_is("TokenClassification"))
        others = [name for name, c in scene.columns.items() if name not in _INPUTS and c["depth"] == depth]
        likely = [
            name for name in others if any(word in name.lower().split("_") for word in (*LABELS, *_LABEL_NAMES, "tags"))
        ]
        likely = [name for name in likely if scene.names(name)] or likely
        likely = [name for name in likely if scene.columns[name]["kind"] != "str"] or likely
        longest = scene.columns["input_ids"].get("longest")
        likely = [name for name in likely if scene.columns[name].get("longest") == longest] or likely
        numeric = [name for name in others if scene.columns[name]["kind"] in ("int", "float", "bool")]
        numeric = [name for name in numeric if not re.search(r"(?i)(^|_)(id|idx|index|unnamed)", name)]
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
    if scene.says(_NO_LOSS):
        yield from no_labels(scene)


def shifted(scene: Scene, shift: str) -> list[Edit]:
    """Where a hand-written dataset puts something in a tensor under a label's name."""
    edits = []
    for call in scene.calls("torch.tensor|torch.LongTensor|torch.as_tensor"):
        parent = call.module.parents[call.node]
        pairs = zip(getattr(parent, "keys", ()), getattr(parent, "values", ()), strict=False)
        names = [*(key for key, value in pairs if key and value is call.node), *getattr(parent, "targets", ())]
        if any(re.search(r"(?i)label|target|\by(_\w+)?\b", call.at(name).code) for name in names):
            edits += call.replaced(f"{call.code} {shift}")
    return edits


FOR_FAILURE = (_crashed_on_labels,)
FORESEEN = (classes, no_labels)

"""Rows that can't be put in one batch."""

import ast
from collections.abc import Iterator

from triage.fix.repairs.common import on_datasets
from triage.fix.repairs.scene import LABELS, Remedy, Scene
from triage.fix.repairs.sites import Site
from triage.quoting import quoted

RAGGED = (
    r"expected sequence of length|Unable to create tensor|each tensor to be equal size|each element in list of batch"
)
_STRINGS = r"dimensions 'str'|Unable to create tensor|data type 'str'|not infer dtype|has no attribute 'to'"
_PLAIN = ("default_data_collator", "DefaultDataCollator", "default_collate")
_LEAVE_LABELS = ("DataCollatorWithPadding", "DataCollatorForLanguageModeling")


def _is_ragged(scene: Scene, name: str) -> bool:
    column = scene.columns.get(name, {})
    return column.get("longest") != column.get("shortest")


def _batchers(scene: Scene) -> list[tuple[Site, str, int | None]]:
    """The calls that take the collator, with its keyword and position."""
    if scene.last("trainer") and scene.trainer:
        return [(scene.trainer, "data_collator", 2)]
    return [(site, "collate_fn", None) for site in scene.calls("torch.*DataLoader")]


def padding(scene: Scene) -> Iterator[Remedy]:
    collator = (scene.last("trainer") or scene.last("loader")).get("collator")
    has_ragged_labels = _is_ragged(scene, "labels")
    is_unpadded = collator in _PLAIN and _is_ragged(scene, "input_ids")
    if not scene.says(RAGGED) or not (is_unpadded or (has_ragged_labels and collator in (*_PLAIN, *_LEAVE_LABELS))):
        return
    kind, options = "DataCollatorWithPadding", ""
    if has_ragged_labels:
        kind = (
            "DataCollatorForTokenClassification" if scene.model_is("TokenClassification") else "DataCollatorForSeq2Seq"
        )
    elif scene.model_is("CausalLM", "LMHeadModel", "MaskedLM") and not {*LABELS} & {*scene.columns}:
        kind, options = "DataCollatorForLanguageModeling", f", mlm={scene.model_is('MaskedLM')}"
    edits = []
    for site, keyword, position in _batchers(scene):
        given = site.argument(keyword, position)
        made = given.origin() if given and isinstance(given.origin().node, ast.Call) else None
        if tokenizer := scene.tokenizer_at(made or site):
            name, imports = (made or site).name_for(f"transformers.{kind}")
            kept = [made.argument(key) for key in ("pad_to_multiple_of",)] if made else []
            code = (
                f"{name}({tokenizer}{options}{''.join(f', pad_to_multiple_of={item.code}' for item in kept if item)})"
            )
            edits += [*(made.replaced(code) if made else site.with_keyword(keyword, code, position)), *imports]
    what = "labels" if has_ragged_labels else "input_ids"
    lengths = f"{scene.columns[what]['shortest']} to {scene.columns[what]['longest']}"
    yield Remedy(
        "collator-labels-not-padded" if has_ragged_labels else "collator-no-padding",
        f"The collator does not pad `{what}`",
        f"Their rows have {lengths} elements, and {quoted(str(collator))} can't put those in one tensor.",
        f"Use `{kind}`",
        list(dict.fromkeys(edits)),
        "Labels are padded with -100, which the loss ignores." if has_ragged_labels else "",
    )


def text_columns(scene: Scene) -> Iterator[Remedy]:
    names = [name for name, column in scene.columns.items() if column["kind"] in ("str", "dict") and name not in LABELS]
    if not (names and scene.says(_STRINGS)) or "input_ids" not in scene.columns:
        return
    edits = []
    if scene.last("trainer") and scene.trainer:
        listed = scene.trainer.literal(names)
        edits = on_datasets(scene, lambda dataset: f"{dataset}.remove_columns({listed})")
    for loader in [] if scene.last("trainer") else scene.calls("torch.*DataLoader"):
        dataset = loader.argument("dataset", 0)
        edits += dataset.replaced(f"{dataset.code}.remove_columns({loader.literal(names)})") if dataset else []
    yield Remedy(
        "collator-string-columns",
        "Text columns reach the collator",
        f"{', '.join(map(quoted, names))} can't be made into tensors. The model reads the token ids in their place.",
        "Remove the text columns after tokenizing",
        edits,
    )


def lists_for_tensors(scene: Scene) -> Iterator[Remedy]:
    if not scene.says(r"'list' object has no attribute '(to|size|shape|numel|cuda|device|dim)'"):
        return
    if scene.last("loader").get("collator") != "default_collate":
        return
    datasets = filter(None, (loader.argument("dataset", 0) for loader in scene.calls("torch.*DataLoader")))
    yield Remedy(
        "fix:dataset-format",
        "The batches hold lists and not tensors",
        "A `datasets` dataset gives Python lists unless its format is set, and `DataLoader` does not stack those.",
        "Set the dataset's format to `torch`",
        [edit for site in datasets for edit in site.replaced(f"{site.code}.with_format({site.literal('torch')})")],
    )


FOR_FAILURE = (padding, text_columns, lists_for_tensors)

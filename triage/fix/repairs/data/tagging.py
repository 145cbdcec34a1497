"""One label for each token: aligning them with subwords, leaving out -100, and the model that takes them."""

import ast
import re
from collections.abc import Iterator

from triage.fix.repairs.scene import Remedy, Scene
from triage.fix.repairs.sites import Site

_MISMATCH = r"Expected input batch_size|Target size|expected sequence of length|Unable to create tensor|target size"
_MARKED = "Special tokens get -100, which the loss ignores."


def unaligned(scene: Scene) -> Iterator[Remedy]:
    if not scene.says(_MISMATCH) or scene.mentions("word_ids") or scene.mentions("offset"):
        return
    edits = []
    for call in (call for call in scene.tokenizer_calls if call.slot("is_split_into_words") and call.target):
        mapped = (site for site in scene.nodes(ast.Call) if call.definition and call.definition.name in site.code)
        is_batched = any(site.callee == "map" and site.slot("batched") for site in mapped)
        for site in call.definition.within(ast.Assign) if call.definition else ():
            if re.fullmatch(rf"{call.target}\[.labels?.\]", site.at(site.node.targets[0]).code):  # type: ignore[attr-defined]
                tags = site.part("value")
                row = f"[-100 if word is None else {{}}[word] for word in {call.target}.word_ids({{}})]"
                rows = f"[{row.format('tags', 'row')} for row, tags in enumerate({tags.code})]"
                edits += tags.replaced(rows if is_batched else row.format(tags.operand, ""))
    title, cause = "The labels are for words, and the model reads subwords", "A word can be several tokens."
    yield Remedy("fix:label-alignment", title, cause, "Give each token its word's label", edits, _MARKED)


def no_word(scene: Scene) -> Iterator[Remedy]:
    is_none = scene.says("indices must be integers or slices, not NoneType") and scene.mentions("word_ids")
    for site, _ in scene.parts(ast.Subscript) if is_none else ():
        index = site.part("slice")
        if scene.seen(index).type == "NoneType":
            whole = site.parent if isinstance(site.parent.node, ast.Subscript) else site
            edits = whole.replaced(f"-100 if {index.code} is None else {whole.code}")
            title, cause = "A special token has no word", "`word_ids` gives `None` for it."
            yield Remedy("fix:label-alignment", title, cause, "Give it no label", edits, _MARKED)


def none_for_ignored(scene: Scene) -> Iterator[Remedy]:
    column = scene.label[1]
    nones = (site for site in scene.nodes(ast.Constant) if site.code == "None" and site.definition)
    labels = (site for site in nones if site.parent.callee == "append" or isinstance(site.parent.node, ast.IfExp))
    edits = [e for site in labels if "word_ids" in site.module.code for e in site.replaced("-100")]
    is_seen = scene.says("NoneType") and column.get("depth") and column.get("missing")
    title, cause = "A token's label is `None`", "A tensor can't hold that."
    yield Remedy("fix:label-alignment", title, cause, "Use -100", edits if is_seen else [], _MARKED)


def words_as_rows(scene: Scene) -> Iterator[Remedy]:
    if scene.failure and scene.columns.get("input_ids", {}).get("depth") == 2 and scene.mentions("word_ids"):
        calls = (call for call in scene.tokenizer_calls if call.definition and "word_ids" in call.definition.code)
        edits = [edit for call in calls for edit in call.with_keyword("is_split_into_words", "True")]
        cause = "Unless it is told so, the tokenizer reads a list of words as a batch."
        yield Remedy("words-not-declared", "The rows are lists of words", cause, "Pass `is_split_into_words`", edits)


def ignored_looked_up(scene: Scene) -> Iterator[Remedy]:
    """Predictions are left out at the same positions, so that the two lists stay in step."""
    site = scene.failing_expression if scene.says(r"list index out of range|KeyError: \S*-100") else None
    is_ignored = site and any(seen.number == -100 or seen.low == -100 for _, seen in scene.parts(ast.Name))
    if not (site and is_ignored and isinstance(site.node, ast.Subscript) and site.definition):
        return
    table, label, edits = site.part("value").code, site.part("slice"), []
    loops = {loop.part("target").code: loop for loop in site.statement.within(ast.comprehension)}
    for other in (item for item in site.definition.within(ast.Subscript) if item.part("value").code == table):
        inner = [loop for loop in other.statement.within(ast.comprehension) if _binds(loop, other.part("slice").code)]
        if not inner or not _binds(inner[0], label.code):
            return
        rows = inner[0].part("iter")
        edits += rows.replaced(f"{rows.code} if {label.code} != -100") if "-100" not in other.statement.code else []
    title, cause = "-100 is looked up as a label", "It marks special tokens and padding."
    yield Remedy("fix:ignored-label", title, cause, "Leave those positions out", edits if loops else [])


def _binds(loop: Site, name: str) -> bool:
    return any(site.name == name for site in loop.part("target").within(ast.Name))


def no_head(scene: Scene) -> Iterator[Remedy]:
    is_bare = scene.model.get("seq2seq") and scene.model_is("Model") and not scene.model_is("MTModel")
    for model in scene.models if scene.failure and is_bare and "labels" in scene.columns else ():
        spelled, imports = model.name_for("transformers.AutoModelForSeq2SeqLM")
        title, cause = "The model is loaded without a head", "So it takes no labels and computes no loss."
        edits = [*model.receiver.replaced(spelled), *imports]
        yield Remedy("wrong-auto-class", title, cause, "Use `AutoModelForSeq2SeqLM`", edits)


def wrong_head(scene: Scene) -> Iterator[Remedy]:
    label, ids = scene.label[1], scene.columns.get("input_ids", {})
    if not (
        label and ids and scene.says(rf"{_MISMATCH}|has no len|not iterable|same shape") and len(scene.models) == 1
    ):
        return
    is_per_token = label["depth"] == 1 and all(label.get(key) == ids.get(key) for key in ("longest", "shortest"))
    name = ""
    if is_per_token and label["kind"] == "int" and scene.model_is("SequenceClassification"):
        name = "AutoModelForTokenClassification" if label["distinct"] < 200 and scene.mentions("-100") else ""
    elif not label["depth"] and scene.model_is("TokenClassification", "MaskedLM", "CausalLM", "LMHeadModel"):
        name = "AutoModelForSequenceClassification"
    if name:
        spelled, imports = scene.models[0].name_for(f"transformers.{name}")
        title = "The model's head is for another task"
        cause = f"The data has one label for each {'token' if is_per_token else 'row'}."
        edits = [*scene.models[0].receiver.replaced(spelled), *imports]
        yield Remedy("wrong-auto-class", title, cause, f"Use `{name}`", edits)


def old_ignore_index(scene: Scene) -> Iterator[Remedy]:
    """Only where -1 is written into labels: in the data it may be a class."""
    edits = []
    for site in scene.nodes(ast.UnaryOp) if scene.says("Target -1 is out of bounds") else ():
        parent, statement = site.parent, site.statement
        is_value = isinstance(parent.node, ast.Assign | ast.List | ast.IfExp | ast.Compare)
        is_value |= parent.callee in ("append", "masked_fill", "masked_fill_", "where", "full", "full_like")
        is_value |= parent.name in ("padding_value", "fill_value", "value", "label_pad_token_id")
        if site.code == "-1" and is_value and re.search(r"(?i)label|tag|target|ignore", statement.code):
            edits += site.replaced("-100")
    title, cause = "The label -1 is not ignored", "Early releases of transformers ignored it. The losses now skip -100."
    yield Remedy("fix:ignore-index", title, cause, "Use -100", [] if scene.mentions("ignore_index=-1)") else edits)


FOR_FAILURE = (
    no_head,
    wrong_head,
    unaligned,
    no_word,
    none_for_ignored,
    words_as_rows,
    ignored_looked_up,
    old_ignore_index,
)

"""How the tokenizer is called."""

import ast
import math
import re
from collections.abc import Iterator

from triage.fix.repairs.outdated.removed import fails_on_5
from triage.fix.repairs.scene import Remedy, Scene
from triage.fix.repairs.sites import Site
from triage.quoting import quoted

_TEMPLATE = (
    "{% for message in messages %}{{ message.role | capitalize }}: {{ message.content }}{{ eos_token }}{% endfor %}"
    "{% if add_generation_prompt %}Assistant:{% endif %}"
)


def not_text(scene: Scene) -> Iterator[Remedy]:
    call = next((call for call in scene.tokenizer_calls if call.statement in scene.stack), None)
    if call is None or not scene.says(r"text input must be of type|TextEncodeInput must be|too many values to unpack"):
        return
    if slot := call.slot("is_pretokenized"):
        cause = "`is_pretokenized` was renamed, and the old name is now ignored."
        edits = [slot.renamed("is_split_into_words")]
        yield Remedy("words-not-declared", "The rows are lists of words", cause, "Pass `is_split_into_words`", edits)
    elif scene.mentions("word_ids") and not call.slot("is_split_into_words"):
        cause = "Unless it is told so, the tokenizer reads a list of words as a batch or a pair of texts."
        edits = call.with_keyword("is_split_into_words", "True")
        yield Remedy("words-not-declared", "The rows are lists of words", cause, "Pass `is_split_into_words`", edits)
    frames = scene.crash.frames if scene.crash else ()
    kinds = {frame.values[name].type for frame in frames for name in ("text", "text_target") if name in frame.values}
    if kind := next((name for name in sorted(kinds) if re.search("Column|Series|[aA]rray$|Index$", name)), None):
        is_outside_map = not scene.passes_through("map")
        calls = [other for other in scene.tokenizer_calls if other == call or (is_outside_map and _alike(other, call))]
        given = (other.argument(*key) for other in calls for key in (("text", 0), ("text_pair", 1), ("text_target",)))
        edits = [edit for site in given if site and site.code != "None" for edit in site.replaced(f"list({site.code})")]
        cause = "It takes only strings and lists." + " Since datasets 4 a column is no longer a list." * (
            kind == "Column"
        )
        yield Remedy("fix:not-a-list", f"The tokenizer is given a `{kind}`", cause, "Make it a list", edits)


def _alike(one: Site, other: Site) -> bool:
    """Such as the same line for another split: it differs only in the text that it is given."""
    rests = [site.code.replace(text.code, "", 1) for site in (one, other) if (text := site.argument("text", 0))]
    return len(rests) == 2 and rests[0] == rests[1] and one.module.scope(one.node) is other.module.scope(other.node)


def tensors_too_early(scene: Scene) -> Iterator[Remedy]:
    asking = [call for call in scene.tokenizer_calls if call.slot("return_tensors")]
    for call in (call for call in asking if call.statement in scene.stack and not call.slot("padding")):
        if scene.says("Unable to create tensor|expected sequence of length|inhomogeneous"):
            title, cause = "Texts of different lengths are not padded", "`return_tensors` needs rows of one length."
            yield Remedy("collator-no-padding", title, cause, "Pad them", call.with_keyword("padding", "True"))
    if scene.columns.get("input_ids", {}).get("depth") == 2 and not scene.model_is("MultipleChoice"):
        inside = [call for call in asking if call.module.scope(call.node) is not call.module.tree]
        loose = [call for call in inside if ".generate(" not in call.at(call.module.scope(call.node)).code]
        yield Remedy(
            "fix:extra-dimension",
            "Each row is a batch of one",
            "With `return_tensors` the tokenizer adds a batch dimension, and the collator then adds another.",
            "Leave making tensors to the collator",
            [slot.removed() for call in loose if (slot := call.slot("return_tensors"))],
        )


def chat_template(scene: Scene) -> Iterator[Remedy]:
    if scene.says(r"chat_template is not set|does not have a chat template"):
        yield Remedy(
            "chat-template-missing",
            "The tokenizer has no chat template",
            "A base model has none, and since transformers 4.44 there is no default.",
            "Give it a plain one, with the role before each turn and the end-of-text token after it",
            [
                e
                for site in scene.tokenizers
                for e in site.after(f"{site.target}.chat_template = {site.literal(_TEMPLATE)}")
            ],
            "The model learns this format, so save the tokenizer with it. An instruct checkpoint has its own.",
        )


def unknown_special_token(scene: Scene) -> Iterator[Remedy]:
    tokenizers = scene.crash.tokenizers if scene.crash and scene.says("NoneType|None") else ()
    roles = {name.removesuffix("_id") for item in tokenizers for name, number in item.ids.items() if number is None}
    for site in scene.nodes(ast.Assign):
        owner, _, role = site.at(site.node.targets[0]).code.rpartition(".")  # type: ignore[attr-defined]
        if role in roles:
            yield Remedy(
                "special-token-id-none",
                f"The `{role}` is not in the vocabulary",
                "The script sets another model's token, so its id is `None`.",
                "Pad with the end-of-text token" if role == "pad_token" else "Keep the checkpoint's own token",
                site.replaced(f"{owner}.pad_token = {owner}.eos_token") if role == "pad_token" else site.deleted(),
            )


def blank_text(scene: Scene) -> Iterator[Remedy]:
    call = next((call for call in scene.tokenizer_calls if call.statement in scene.stack), None)
    text, mapping = call.argument("text", 0) if call else None, scene.running("map")
    if not (text and scene.says("TextEncodeInput|text input must|`text`")):
        return
    empty, seen = text.literal(""), scene.seen(text)
    if mapping and scene.last("table").get("columns", {}).get(text.name, {}).get("missing"):
        is_batch = mapping.slot("batched")
        code = f"[text or {empty} for text in {text.code}]" if is_batch else f"{text.code} or {empty}"
    elif seen.blanks:
        code = f"[text if isinstance(text, str) else {empty} for text in {text.code}]"
    elif seen.is_a("NoneType") or (seen.number is not None and math.isnan(seen.number)):
        code = f"{text.code} if isinstance({text.code}, str) else {empty}"
    else:
        return
    yield Remedy(
        "none-values-in-dataset",
        f"{quoted(text.code)} has blanks",
        "A blank cell is read as `None` or NaN, which the tokenizer does not take.",
        "Read a blank as empty text",
        text.replaced(code),
        "Those rows are trained on with no text. If they are mistakes, remove them from the data.",
    )


def no_mask_token(scene: Scene) -> Iterator[Remedy]:
    call = scene.running("DataCollatorForLanguageModeling")
    if call and scene.says("does not have a mask token"):
        cause = "Its default is masked language modelling, and this tokenizer is that of a causal model."
        edits = call.with_keyword("mlm", "False", 1)
        yield Remedy("fix:causal-collator", "The collator masks tokens", cause, "Set `mlm=False`", edits)


def chat_ids(scene: Scene) -> Iterator[Remedy]:
    """Code that takes what `apply_chat_template` returns for the ids can fail far from the call."""
    edits = []
    for call in scene.calls("*.apply_chat_template") if fails_on_5(scene) else ():
        tokenize = call.slot("tokenize")
        names = [call.at(node).code for node in getattr(call.statement.node, "targets", ())]
        reads = r"(?:\[.(?:input_ids|attention_mask)|\.(?:input_ids|attention_mask|items|keys))"
        as_mapping = (rf"\*\*{name}|(?<!\w){name}{reads}" for name in map(re.escape, (call.code, *names)))
        is_mapping = any(re.search(pattern, call.module.code) for pattern in as_mapping)
        is_row = isinstance(call.module.parents[call.node], ast.Lambda)
        if not (call.slot("return_dict") or (tokenize and tokenize.value is not True) or is_mapping or is_row):
            edits += call.with_keyword("return_dict", "False")
    title = "`apply_chat_template` returns a mapping and not the ids"
    yield Remedy(
        "fix:chat-ids", title, "Since transformers 5 `return_dict` is on by default.", "Ask for the ids", edits
    )


def text_labels(scene: Scene) -> Iterator[Remedy]:
    """A sequence-to-sequence model is given its targets as they are in the data."""
    if not (scene.model.get("seq2seq") and scene.columns.get("labels", {}).get("kind") == "str" and scene.failure):
        return
    edits = []
    for site in scene.nodes(ast.Assign):
        target, value = site.at(site.node.targets[0]), site.part("value")  # type: ignore[attr-defined]
        if isinstance(target.node, ast.Subscript) and target.name == "labels" and (name := scene.tokenizer_at(site)):
            edits += value.replaced(f"{name}(text_target={value.code}, truncation=True)[{site.literal('input_ids')}]")
    title, cause = "The labels are text", "The decoder is trained on token ids."
    yield Remedy("fix:text-labels", title, cause, "Tokenize them", edits)


FOR_FAILURE = (
    not_text,
    tensors_too_early,
    chat_template,
    unknown_special_token,
    blank_text,
    no_mask_token,
    chat_ids,
    text_labels,
)

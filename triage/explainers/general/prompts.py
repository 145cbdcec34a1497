"""Text, chat messages or token ids that a trainer, a tokenizer or a server cannot use."""

import re

from triage.answer import Finding
from triage.explainers.general.crash import Crash
from triage.explainers.general.lookups import key_of
from triage.explainers.general.rules import Rules
from triage.explainers.general.words import kind_of
from triage.packages import FRAMEWORKS
from triage.quoting import quoted

rules = Rules("prompt")
explain = rules.explain
_KEPT = ("input_ids", "attention_mask", "labels", "label", "label_ids", "pixel_values", "input_features")
_COLUMNS = {
    "grpo": "`prompt`",
    "rloo": "`prompt`",
    "online_dpo": "`prompt`",
    "kto": "`prompt`, `completion` and `label`",
    **dict.fromkeys(("dpo", "orpo", "cpo"), "`prompt`, `chosen` and `rejected`"),
}


@rules.on(types="KeyError")
def removed_before_collating(crash: Crash) -> Finding | None:
    key = key_of(crash)
    if key in _KEPT or key.isdigit() or (crash.message and not key) or not _is_removing_columns(crash):
        return None
    return crash.says(
        f"`Trainer` removed {quoted(key) if key else 'a field'} from each row before the collator read it",
        "It keeps only the fields that the model's `forward` names, even if the collator needs others.",
        "Pass `remove_unused_columns=False` in the training arguments",
    )


def _is_removing_columns(crash: Crash) -> bool:
    if not crash.frames or crash.frames[-1].package in ("transformers", *FRAMEWORKS):
        return False
    # `Trainer` puts this wrapper around the collator only while it removes columns.
    if crash.through("transformers/trainer_utils.py:__call__") in crash.frames[:-1]:
        return True
    is_collating = any(re.search(r"self\.(?:collate_fn|transform)\(", frame.code) for frame in crash.frames[-3:-1])
    text = crash.case.report.text
    shows_the_default = re.search(r"(?:TrainingArguments|SFTConfig)\(", text) and "remove_unused_columns" not in text
    return bool(is_collating and crash.own and shows_the_default and crash.through("transformers/trainer.py"))


@rules.on(types="KeyError")
def trainer_column(crash: Crash) -> Finding | None:
    key, frame = key_of(crash), crash.through("trl/trainer/", "trl/experimental/")
    method = re.search(r"(\w+)_trainer\.py$", frame.path) if frame else None
    in_collator = frame and frame.path.endswith("trainer/utils.py") and "feature" in frame.code
    needed = _COLUMNS.get(method[1] if method else "dpo" if in_collator else "", "")
    is_prepared = any(frame.package in FRAMEWORKS and frame.package != "trl" for frame in crash.frames)
    if not key or quoted(key) not in needed or not crash.frame or crash.own or is_prepared:
        return None
    return crash.says(
        f"The dataset has no column {quoted(key)}, which this trainer needs",
        f"It reads {needed} by those exact names.",
        f"Rename your column with {quoted(f'dataset.rename_column(old, {key!r})')}, or build it with `map`",
    )


@rules.on("'{kind} object' has no attribute '{name}'", types="UndefinedError")
def chat_messages(crash: Crash, kind: str, name: str) -> Finding | None:
    if name not in ("role", "content") or not crash.through("chat_template"):
        return None
    return crash.says(
        f"A chat message has no {quoted(name)}",
        "Its keys have other names, such as ShareGPT's `from` and `value`."
        if kind == "dict"
        else f"The template got {kind_of(kind)} where a message should be.",
        'Pass one conversation as a list of `{"role": ..., "content": ...}` dicts',
    )


@rules.on("out of range integral type conversion attempted", "can't convert negative int to unsigned")
def ignored_label_decoded(crash: Crash) -> Finding | None:
    if not crash.through("decode"):
        return None
    return crash.says(
        "The ids to decode hold a negative number, most likely -100",
        "-100 marks the labels to ignore, and `Trainer` also pads its predictions with it. It is not a token.",
        "Replace it first, in predictions and labels: `np.where(ids != -100, ids, tokenizer.pad_token_id)`",
    )


@rules.on("int too big to convert")
def no_maximum_length(crash: Crash) -> Finding | None:
    if not crash.through(":set_truncation_and_padding"):
        return None
    cause = "This tokenizer has no limit of its own, so its `model_max_length` is a placeholder of 1e30."
    return crash.says("The length to truncate to is not a real number of tokens", cause, "Pass `max_length=` yourself")


@rules.on("You need to specify either `text` or `text_target`")
def no_text(crash: Crash) -> Finding:
    cause = "The field is missing, or the function that builds the text returns nothing."
    return crash.says("The tokenizer was given `None` as its text", cause, "Return the text, and drop the empty rows")


@rules.on(
    "prompt (length {given#}) is longer than the maximum model length of {most#}",
    "maximum context length is {most#} tokens. However, {}ed {given#} tokens",
    "maximum context length is {most#} tokens. However, your messages resulted in {given#} tokens",
)
def too_long(crash: Crash, given: int, most: int) -> Finding:
    return crash.says(
        f"The request is {given - most} tokens longer than the model's context of {most}",
        "The prompt and the tokens to generate share that limit.",
        "Truncate or filter the long prompts, or generate fewer tokens",
        "If you run the server and the model allows more, raise `max_model_len`",
        general=True,
    )


@rules.on("number of image start tokens and image end tokens should be the same", "image start token != image end")
def image_cut(crash: Crash) -> Finding:
    return crash.says(
        "A sample has an image's start token without its end token, or the reverse",
        "Each image becomes hundreds of tokens between the two. Truncation at the maximum length can cut through them.",
        "Raise `max_length` or `model_max_length`, or drop the samples that are longer",
        "If no sample is that long, look for a stray image tag in the text",
    )


@rules.on("must match the size of tensor b")
def image_tags(crash: Crash) -> Finding | None:
    """Qwen-VL pairs the positions of its two image tokens."""
    return image_cut(crash) if crash.frames and "bos_pos[0] == eos_pos[0]" in crash.frames[-1].code else None

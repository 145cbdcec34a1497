"""What became of the methods and attributes of transformers' classes."""

from dataclasses import replace

from triage.releases.migrations.model import Migration, gone, replaced, rewritten

_V5 = "transformers 5.0"
CACHE = "transformers.DynamicCache"
TOKENIZER = "transformers.PreTrainedTokenizerBase"


def _called(method: str) -> Migration:
    row = rewritten(f"{TOKENIZER}.{method}", "Call the tokenizer itself", (f"$x.{method}(...)", "$x(...)"))
    lost = "A list of strings is read as a batch. For one text split into words, add `is_split_into_words=True`."
    return replace(row, lost=lost if method == "encode_plus" else "", entry="encode-plus-removed", since=_V5)


def _read(name: str, advice: str, new: str, lost: str = "") -> Migration:
    """A removed option that a script reads back."""
    row = rewritten(f"transformers.TrainingArguments.{name}", advice, (f"$x.{name}", new), review=bool(lost))
    return replace(row, lost=lost)


ROWS = [
    replaced(
        "transformers.Trainer.tokenizer", "transformers.Trainer.processing_class", entry="trainer-tokenizer-renamed"
    ),
    *(
        replaced(f"transformers.TrainingArguments.{old}", f"transformers.TrainingArguments.{new}")
        for old, new in (
            ("evaluation_strategy", "eval_strategy"),
            ("no_cuda", "use_cpu"),
            ("push_to_hub_token", "hub_token"),
            ("push_to_hub_model_id", "hub_model_id"),
        )
    ),
    _read("group_by_length", "Read `train_sampling_strategy`", '$x.train_sampling_strategy == "group_by_length"'),
    _read("warmup_ratio", "Read `warmup_steps`", "$x.warmup_steps", "From 1 up it is a number of steps, not a ratio."),
    _read("save_safetensors", "Take it as true", "True", "Weights are always saved as safetensors."),
    _read(
        "overwrite_output_dir",
        "Start afresh unless `resume_from_checkpoint` is given",
        "$x.resume_from_checkpoint is None",
        "The script no longer resumes by itself, and it writes into a folder that is not empty.",
    ),
    *(
        rewritten(f"{CACHE}.{name}", advice, (f"$x.{name}{rest}", new), entry="cache-api-removed")
        for name, rest, new, advice in (
            ("seen_tokens", "", "$x.get_seq_length()", "Call `get_seq_length()`"),
            ("get_max_length", "()", "None", "Take it as `None`: a dynamic cache has no limit"),
            ("key_cache", "[$layer]", "$x.layers[$layer].keys", "Read the tensors from `layers`"),
            ("value_cache", "[$layer]", "$x.layers[$layer].values", "Read the tensors from `layers`"),
            (
                "to_legacy_cache",
                "()",
                "tuple((layer.keys, layer.values) for layer in $x.layers)",
                "Go through `layers`",
            ),
        )
    ),
    rewritten(
        f"{CACHE}.get_usable_length",
        "Call `get_seq_length()`",
        ("$x.get_usable_length($new)", "$x.get_seq_length()"),
        ("$x.get_usable_length($new, $layer)", "$x.get_seq_length($layer)"),
        entry="cache-api-removed",
    ),
    rewritten(
        f"{CACHE}.from_legacy_cache",
        "Call the constructor",
        ("$x.from_legacy_cache(...)", "$x(...)"),
        entry="cache-api-removed",
    ),
    _called("encode_plus"),
    _called("batch_encode_plus"),
    replace(
        rewritten(
            f"{TOKENIZER}.as_target_tokenizer",
            "Pass the targets as `text_target`",
            ("with $x.as_target_tokenizer():\n    $y = $x($text, ...)", "$y = $x(text_target=$text, ...)"),
        ),
        since=_V5,
    ),
    *gone(TOKENIZER, "prepare_seq2seq_batch", "Call the tokenizer with `text_target`", since=_V5),
    *gone(TOKENIZER, "sanitize_special_tokens", "Delete the call, which did nothing", since=_V5),
    *(
        replaced(f"{TOKENIZER}.additional_special_{end}", f"{TOKENIZER}.extra_special_{end}", since=_V5)
        for end in ("tokens", "tokens_ids")
    ),
    *(
        replaced(f"{TOKENIZER}._{name}_token", f"{TOKENIZER}.{name}_token", since="transformers 4.47")
        for name in ("pad", "eos", "bos", "unk")
    ),
]

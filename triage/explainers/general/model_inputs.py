"""A model, a collator or a trainer that is not given the inputs which it needs."""

import re

from triage.answer import Finding
from triage.explainers.general.crash import Crash
from triage.explainers.general.rules import Rules
from triage.explainers.general.words import listed, names_in
from triage.quoting import quoted

rules = Rules("inputs")
explain = rules.explain


@rules.on("`model_kwargs` are not used by the model: {names}]")
def unused_in_generate(crash: Crash, names: str) -> Finding:
    unused = names_in(names)
    from_tokenizer = {"token_type_ids", "offset_mapping"} & {*unused}
    return crash.says(
        f"`generate` is given {listed(unused)}, which neither it nor this model takes",
        "The tokenizer returns that, and it is passed on with `**`."
        if from_tokenizer
        else "It is misspelt, or is meant for the tokenizer, for another kind of model or for another version.",
        "Remove it from the inputs before the call" if from_tokenizer else "Remove it from the call",
    )


@rules.on("did not return a loss from the inputs{}inputs it received are {names}")
def labels_ignored(crash: Crash, names: str) -> Finding | None:
    if "labels" not in names.rstrip(".").split(","):
        return None
    return crash.says(
        "The model is given `labels`, and still returns no loss",
        "Its `forward` does not compute one from them: it has no task head, or is a custom class.",
        "Use a model class with a head, return `loss` from `forward`, or override `compute_loss`",
    )


@rules.on("specify either decoder_input_ids", "`decoder_input_ids` or `decoder_inputs_embeds`")
def no_decoder_input(crash: Crash) -> Finding:
    return crash.says(
        "An encoder-decoder model is called without anything for its decoder",
        "It builds the decoder's input from `labels`, and this call has none.",
        "Pass `labels` to train, call `generate` to predict, or use `model.get_encoder()` for embeddings",
    )


@rules.on("specify either input_ids or", "specify exactly one of input_ids or", "includes input_ids, but you provided")
def no_input_ids(crash: Crash) -> Finding:
    both = " Passing `inputs_embeds` as well fails in the same way." * ("exactly one" in crash.message)
    return crash.says(
        "The batch has no `input_ids`",
        f"The dataset was not tokenized, the result of `map` was not kept, or the column has another name.{both}",
        "Tokenize with `dataset = dataset.map(...)`, and pass that dataset",
        general=True,
    )


@rules.on("'list' object has no attribute 'keys'")
def rows_without_names(crash: Crash) -> Finding | None:
    if not crash.through("tokenization_utils_base.py:pad"):
        return None
    cause = "The collator pads dicts with `input_ids`, and got plain lists, strings or no items at all."
    return crash.says("The dataset's items are not tokenized dicts", cause, "Return the tokenizer's dict for each item")


@rules.on("Could not find response key")
def no_response_template(crash: Crash) -> Finding:
    return crash.says(
        "The response template's tokens are not in this example",
        "The template is tokenized differently in context than alone, or truncation cut it off, or the text lacks it.",
        "Pass the template as the token ids that it has in context, and raise the maximum length",
    )


@rules.on("training requires a train_dataset", "`train_dataset` is required")
def no_train_dataset(crash: Crash) -> Finding:
    cause = "It was left out, or the variable is `None`, as when it is built only under `--do_train`."
    return crash.says("The trainer has no training data", cause, "Pass `train_dataset=`")


@rules.on("Output directory ({path}) already exists and is not empty")
def output_not_empty(crash: Crash, path: str) -> Finding:
    cause = "The script refuses to overwrite what an earlier run left there."
    return crash.says(f"{quoted(path)} is not empty", cause, "Choose a new `--output_dir`, or resume from a checkpoint")


@rules.on(
    "Can't load tokenizer for '{name}'",
    "Unrecognized model in {name}. Should have",
    "{name}does not appear to have a file named {}config.json",
    "Can't load the configuration of '{name}'",
    "Can't load image processor for '{name}'",
)
def incomplete_folder(crash: Crash, name: str) -> Finding | None:
    if crash.case.failure.chain:
        return None
    name = name.strip()
    if re.search(r"models--[^/]+/?$", name):
        return crash.says(
            "The path is a model's folder in the Hub cache, and its files are one level further down",
            "That folder holds only `blobs`, `refs` and `snapshots`.",
            "Point at `snapshots/<hash>` inside it, or pass the model's name with `cache_dir=`",
        )
    return crash.says(
        f"{quoted(name)} lacks the files that this loader needs",
        "A checkpoint, an adapter or a parent folder may hold only weights, with no tokenizer or model config.",
        "Load that part from the base model, or save it into the folder with its own `save_pretrained`",
        general=True,
    )


@rules.on("The current model class ({name}) is not compatible with `.generate()`")
def cannot_generate(crash: Crash, name: str) -> Finding:
    return crash.says(
        f"{quoted(name)} was loaded for another task than generating text",
        "The class that loads a checkpoint decides its head, whatever the checkpoint was trained for.",
        "Load it with `AutoModelForCausalLM`, or `AutoModelForSeq2SeqLM` for an encoder-decoder model such as T5",
        general=True,
    )

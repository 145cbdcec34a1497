"""A library fails on something that the reporter's code passed to it."""

import re

from triage.answer import Finding
from triage.explainers.general.crash import Crash
from triage.explainers.general.rules import Rules
from triage.explainers.general.words import kind_of
from triage.quoting import quoted
from triage.releases.names import in_full
from triage.report.parse.python_errors import no_attribute

rules = Rules("passed")
explain = rules.explain

_OF_PRETRAINED = """save_pretrained config generate generation_config device dtype gradient_checkpointing_enable
    prepare_inputs_for_generation base_model_prefix get_input_embeddings resize_token_embeddings warnings_issued"""
_PLAIN = ("str", "list", "tuple", "dict", "int", "float", "numpy.ndarray", "Tensor", "function", "method")
_MOST_CALLS = 3


@rules.on("has no attribute")
def own_model(crash: Crash) -> Finding | None:
    found, site = no_attribute(crash.message), crash.site
    if not (
        found and site and site.package in ("transformers", "trl", "peft") and crash.through("module.py:__getattr__")
    ):
        return None
    if found.name == "score" and site.package == "trl":
        return crash.says(
            f"trl needs a reward model with a `score` head, and {quoted(found.owner)} has none",
            "It runs the model's backbone, and then calls `model.score` on the hidden states.",
            "Load it with `AutoModelForSequenceClassification` and `num_labels=1`, or give your class that layer",
        )
    if (
        found.name not in _OF_PRETRAINED.split()
        or crash.case.api
        or in_full(found.owner, crash.case.settings.cache_dir)
    ):
        return None
    return crash.says(
        f"{quoted(site.package)} expects a transformers model, and {quoted(found.owner)} is a plain `nn.Module`",
        f"It uses {quoted(found.name)}, which comes from `PreTrainedModel`.",
        f"Subclass `PreTrainedModel`, pass the model that yours wraps, or define {quoted(found.name)} on your class",
        general=True,
    )


@rules.on("object of type 'NoneType' has no len()")
def no_dataset(crash: Crash) -> Finding | None:
    if not crash.site or "data/sampler.py" not in crash.site.module:
        return None
    name = "eval_dataset" if crash.through(":generate_completions", ":evaluate", "eval_dataloader") else "train_dataset"
    in_trainer = crash.through("trainer.py:")
    return crash.says(
        "A `DataLoader` was built on `None`",
        f"The trainer needs {quoted(name)} here, and was not given one."
        if in_trainer
        else "Its dataset was never set.",
        f"Pass {quoted(name + '=')} to the trainer"
        if in_trainer
        else "Return the dataset from the code that builds it",
    )


@rules.on()
def wrong_type(crash: Crash) -> Finding | None:
    """Only a few calls below the reporter's line. Deeper down, the value may be the library's own."""
    found, site = no_attribute(crash.message), crash.site
    if not (found and site and site.package) or found.owner not in _PLAIN:
        return None
    is_parameter = re.search(rf"(?<![\w.])\w++\.{found.name}\b", site.code)
    if not is_parameter or crash.frame not in crash.frames[-1 - _MOST_CALLS :]:
        return None
    if "(" not in crash.code or crash.code.endswith("()") or re.search(r"from_pretrained|load", crash.code):
        return None
    kind = kind_of(found.owner)
    if (found.owner, site.package) == ("list", "transformers") and found.name in ("size", "shape"):
        cause = "A tokenizer returns lists unless it is asked for tensors."
        return crash.says("The model is given lists, and not tensors", cause, 'Tokenize with `return_tensors="pt"`')
    return crash.says(
        f"This call gives {quoted(site.package)} {kind}, where it needs something with {quoted('.' + found.name)}",
        f"It fails at {quoted(site.code, 100)}, in {quoted(site.function, 60)}.",
        f"Find which argument is {kind}, and check the order of the arguments",
        general=True,
    )

"""An attribute asked of a model or a dataset with the wrong wrapper around it, or none."""

from triage.answer import Finding
from triage.explainers.general import edits
from triage.explainers.general.crash import Crash
from triage.explainers.general.rules import Rules
from triage.explainers.general.words import either
from triage.explainers.general.wrong_object import PLAIN, asked
from triage.quoting import quoted
from triage.report.parse.python_errors import no_attribute

rules = Rules("wrapper")
explain = rules.explain


_OF_PEFT = """print_trainable_parameters get_nb_trainable_parameters merge_and_unload merge_adapter get_base_model
    peft_config disable_adapter"""


_OF_DATASETS = ("train_test_split", "select", "features", "to_pandas", "add_column", "to_json", "to_csv", "take")


_WRAPPERS = ("DataParallel", "DistributedDataParallel")


@rules.on()
def wrapped_model(crash: Crash) -> Finding | None:
    found = no_attribute(crash.message)
    if not found or found.owner not in _WRAPPERS:
        return None
    model, name = crash.line.receiver(found.name), found.name
    title = f"Reach it through {quoted('.module.' + name)}, or unwrap the model first"
    return crash.says(
        f"{either(model, 'The model')} is wrapped in {quoted(found.owner)}, which hides {quoted(name)}",
        "The wrapper passes on only the forward call. The model itself is its `.module`.",
        edits.replaced(crash, title, f"{model}.{name}", f"{model}.module.{name}"),
        word=name,
    )


@rules.on("has no attribute 'module'")
def not_wrapped(crash: Crash) -> Finding | None:
    if not (model := asked(crash)[2]) or model == "self":
        return None
    return crash.says(
        f"{quoted(model)} is not wrapped, so it has no `.module`",
        "Only `DistributedDataParallel` and `DataParallel` add it, and this run uses neither, as on a single GPU.",
        edits.replaced(crash, "Unwrap only if wrapped", f"{model}.module", f'getattr({model}, "module", {model})'),
        word=".module",
    )


@rules.on()
def not_a_peft_model(crash: Crash) -> Finding | None:
    owner, name, model = asked(crash)
    if name not in _OF_PEFT.split() or "Peft" in owner or owner in (*PLAIN, "NoneType") or model == "self":
        return None
    return crash.says(
        f"{quoted(name)} belongs to `PeftModel`, and {either(model, 'this')} is a plain {quoted(owner)}",
        "The model was never wrapped by peft, or the wrapper that peft returned was not kept.",
        "Use the result of `get_peft_model(model, config)` or `PeftModel.from_pretrained`, or `trainer.model`",
        word=name,
    )


@rules.on()
def all_splits(crash: Crash) -> Finding | None:
    _, name, data = asked(crash, "DatasetDict", "IterableDatasetDict")
    if name not in _OF_DATASETS:
        return None
    return crash.says(
        f"{either(data, 'This')} holds all the splits, and {quoted(name)} belongs to one split",
        "Without `split=`, `load_dataset` returns a `DatasetDict`.",
        edits.replaced(crash, 'Pick a split, such as `["train"]`', f"{data}.{name}", f'{data}["train"].{name}'),
        word=name,
    )


@rules.on("'Dataset' object has no attribute 'items'")
def already_a_dataset(crash: Crash) -> Finding | None:
    if not crash.through("arrow_dataset.py:from_dict"):
        return None
    call = crash.line.call("from_dict")
    old, data = (crash.line.text(call), crash.line.text(call.args[0])) if call and call.args else ("", "")
    return crash.says(
        f"{either(data, 'The argument')} is already a `Dataset`",
        "`Dataset.from_dict` takes a dict of columns.",
        edits.replaced(crash, "Drop the conversion", old, data),
        word="from_dict",
    )

"""A value that cannot be formatted, parsed, saved or converted."""

import re

from triage.answer import Finding
from triage.explainers.general import edits
from triage.explainers.general.crash import Crash
from triage.explainers.general.rules import Rules
from triage.explainers.general.words import either, kind_of
from triage.quoting import quoted

rules = Rules("conversion")
explain = rules.explain


@rules.on("Object of type {kind} is not JSON serializable")
def not_json(crash: Crash, kind: str) -> Finding:
    is_numeric = re.match(r"Tensor|ndarray|u?int\d|float\d|bool", kind)
    how = "`.tolist()` or `.item()`" if is_numeric else "`list(...)`" if kind == "set" else "`str(...)` or to a dict"
    dumps = next((name for name in ("dump", "dumps") if crash.line.call(name)), "")
    default = "lambda value: value.tolist()" if is_numeric else "str"
    return crash.says(
        f"The data to save as JSON holds {kind_of(kind)}",
        "JSON takes only Python's own numbers, strings, lists and dicts, at every depth.",
        edits.with_keyword(crash, "Convert such values while writing", dumps, "default", default) if dumps else None,
        f"Convert it with {how} where it is put into the metrics, the config or the results",
    )


@rules.on("not {kind}", types="TypeError")
def none_as_path(crash: Crash, kind: str) -> Finding | None:
    if "NoneType" not in kind or "PathLike" not in crash.message:
        return None
    return crash.says(
        "A path is `None`",
        f"The path that reaches {quoted(crash.code, 100)} was never set: an argument or a setting is missing.",
        "Pass the path, or give it a default",
        general=True,
    )


@rules.on(
    "Could not infer dtype of {kind}",
    "can't convert np.ndarray of type {kind}. ",
    "too many dimensions '{kind}'",
    "new(): invalid data type '{kind}'",
)
def not_numeric(crash: Crash, kind: str) -> Finding:
    if "Image" in kind:
        fix = "Convert the image with `np.array(image)` or `transforms.ToTensor()` first"
    elif "Output" in kind:
        fix = "Take the tensor that the output holds, such as `.logits` or `.last_hidden_state`"
    elif kind == "NoneType":
        fix = "Find the value that is missing, and fill it in or drop its row"
    else:
        fix = "Pass only the numeric fields, map text labels to numbers, and pad rows to one length"
    return crash.says(
        f"A tensor is built from data that holds {kind_of(kind)}",
        "A tensor takes only numbers, or equally long lists of them.",
        fix,
    )


@rules.on("cannot pickle '{kind}' object", "Only Tensors created explicitly by the user")
def not_copyable(crash: Crash, kind: str = "") -> Finding:
    if not kind:
        return crash.says(
            "The object to copy holds a tensor that is part of a graph",
            "A result of the forward pass was stored as an attribute, or `weight_norm` is in use.",
            "Copy `model.state_dict()` instead, or `.detach()` what is stored",
        )
    return crash.says(
        f"What is saved, copied or sent to a worker holds {kind_of(kind)}",
        "Open files, locks, modules, generators and views of a dict cannot be pickled.",
        "Keep it out of that object, and create it where it is used; make a view or a generator a `list`",
    )


@rules.on("argument 'ids': '{kind}' object cannot be", anywhere=True)
def not_token_ids(crash: Crash, kind: str) -> Finding:
    return crash.says(
        "The tokenizer is asked to decode something other than one sequence of token ids",
        f"Where an id should be there is {kind_of(kind)}: the input is a whole batch, or it is logits.",
        "Use `batch_decode` for a batch. For logits, take `argmax(-1)` first or set `predict_with_generate=True`",
    )


@rules.on("Invalid shape {shape} for image data")
def image_layout(crash: Crash, shape: str) -> Finding:
    return crash.says(
        f"`imshow` is given an array of shape {quoted(shape)}",
        "It takes one image, as height by width with the channels last. torch puts the channels first.",
        "Pick one image of the batch, and call `.permute(1, 2, 0)` or `.squeeze()` on it",
    )


@rules.on(
    "{function}() argument must be{}, not {kind}",
    "sequence item {}: expected str instance, {kind} found",
    "expected string or bytes-like object, got {kind}",
    "must be real number, not {kind}",
    "a bytes-like object is required, not {kind}",
    "the JSON object must be str, bytes or bytearray, not {kind}",
    types="TypeError",
)
def argument_type(crash: Crash, kind: str, function: str = "") -> Finding | None:
    if not crash.own and not (crash.site and crash.site.package == "python" and crash.frames[-2:-1] == (crash.frame,)):
        return None
    kind = kind.strip("'")
    if kind == "NoneType":
        cause, fix = "A value is missing: a setting, a field or a function's result.", "Set it, or handle `None` first"
    elif kind == "float" and "str" in crash.message:
        cause, fix = "pandas reads an empty cell as NaN, a float.", "Drop or fill empty values, or use `str(...)`"
    elif "JSON" in crash.message:
        cause, fix = "`json.loads` takes text.", "Use `json.load` for a file, and nothing for what is already parsed"
    else:
        cause, fix = "Python does not convert it by itself.", "Pick the one value that you mean, or convert it first"
    return crash.says(f"{either(function, 'This line')} is given {kind_of(kind)}, which it cannot take", cause, fix)

"""Rows that a mapped function, a tokenizer or a collator cannot use."""

import re

from triage.answer import Finding
from triage.explainers.general import edits
from triage.explainers.general.code import literal
from triage.explainers.general.crash import Crash
from triage.explainers.general.rules import Rules
from triage.explainers.general.words import names_in
from triage.quoting import quoted

rules = Rules("rows")
explain = rules.explain


@rules.on(types="TypeError AttributeError ValueError IndexError")
def batching(crash: Crash) -> Finding | None:
    """The function given to `map` treats one row as a batch, or a batch as one row."""
    mapped = (frame for frame in crash.frames if frame.package is None and ".map(" in frame.code)
    caller = next(mapped, None)
    if not caller or not crash.own or not crash.through("arrow_dataset.py:apply_function"):
        return None
    outer = crash.at(caller)
    call = outer.line.call("map")
    if not call or not (crash.source.parts or caller.code.endswith(")")):
        return None
    batched = any(item.arg == "batched" and literal(item.value) is not False for item in call.keywords)
    if not batched and re.search(r"'(?:int|float|bool)' (?:object is not iterable|has no len)", crash.message):
        return crash.says(
            "The function is written for batches, and `map` gives it one row at a time",
            "It loops over a column, which holds a single value unless `batched=True`.",
            edits.with_keyword(outer, "Pass `batched=True`", "map", "batched", "True"),
        )
    as_text = re.search(r"'list' object has no attribute '(\w+)'", crash.message)
    if batched and (
        (as_text and hasattr(str, as_text[1])) or re.search(r'str \(not "list"|list \(not "str"', crash.message)
    ):
        return crash.says(
            "The function is written for one row, and `batched=True` gives it lists",
            "In a batch, each column is a list with one value for each row.",
            edits.with_keyword(outer, "Map one row at a time, or loop over the lists", "map", "batched", "False"),
        )
    return None


@rules.on("Provided `function` which is applied to all elements of table returns a {what}")
def map_result(crash: Crash, what: str) -> Finding:
    if "`dict` of types" in what:
        cause = "With `batched=True`, each value that it returns must be a list with one item for each row."
        return crash.says("The mapped function returns single values", cause, "Return lists, or drop `batched=True`")
    cause = "`map` adds what the function returns as columns, so it needs their names."
    return crash.says("The mapped function does not return a dict", cause, 'Return a dict, such as `{"text": value}`')


@rules.on("Could not make a flat list of images from ['{name}'", "Invalid image type{}got <class '{name}'>")
def image_names(crash: Crash, name: str) -> Finding | None:
    if name != "str" and "Invalid" in crash.message:
        return None
    return crash.says(
        "The processor was given file names instead of images",
        "The dataset's image column holds paths, and this processor does not open them.",
        'Open each one first: `PIL.Image.open(path).convert("RGB")`',
    )


@rules.on("text input must be of type `str`", "text input must of type `str`")
def not_text(crash: Crash) -> Finding:
    return crash.says(
        "The tokenizer was given something other than a string or a list of strings",
        "It got a pandas or `datasets` column, a list of chat messages, or a missing value (`None` or NaN).",
        "Pass `list(column)` with the empty rows removed, and use `apply_chat_template` for messages",
        general=True,
    )


@rules.on("default_collate: batch must contain{}found {kind}")
def not_collatable(crash: Crash, kind: str) -> Finding:
    name = next(iter(names_in(kind)), kind)
    fix = "Return a value on every path of `__getitem__`, or write a `collate_fn` that handles it"
    return crash.says(
        f"The dataset returns a {quoted(name)}, which the `DataLoader` cannot batch",
        "The default collator stacks only tensors, arrays and numbers, inside dicts and lists.",
        "Convert the image in the dataset, with `transforms.ToTensor()`" if "PIL" in name else fix,
    )


@rules.on("vars() argument must have __dict__ attribute")
def rows_not_dicts(crash: Crash) -> Finding | None:
    if not crash.through("data_collator.py:"):
        return None
    return crash.says(
        "The dataset's items are not dicts",
        "The collator needs each item as a dict of the model's inputs. A `TensorDataset` gives tuples.",
        'Return `{"input_ids": ..., "attention_mask": ..., "labels": ...}` from `__getitem__`',
    )


@rules.on("DataLoader worker (pid{}exited unexpectedly", "DataLoader worker (pid{}is killed by signal", anywhere=True)
def worker_died(crash: Crash) -> Finding | None:
    if crash.error is not crash.case.failure and crash.case.failure.type != "Empty":
        return None
    if "KeyboardInterrupt" in crash.case.report.text:
        cause = "The log shows a `KeyboardInterrupt`. It ended the workers, and the main process then missed them."
        return crash.says("The job was interrupted with Ctrl-C", cause, "Run it again", general=True)
    return crash.says(
        "A `DataLoader` worker process died",
        "Most often the machine ran out of RAM or shared memory. Otherwise the dataset's code crashed in the worker.",
        "Set `num_workers=0` to see the real error, and use fewer workers if it then runs",
        general=True,
    )


@rules.on("can only test a child process", anywhere=True)
def worker_cleanup(crash: Crash) -> Finding:
    return crash.says(
        "A `DataLoader` worker printed an error while cleaning up, and the job carried on",
        "A new worker inherited an old loader's iterator, as happens in notebooks. Python ignores errors in `__del__`.",
        "Ignore it, or silence it with `persistent_workers=True` or `num_workers=0`",
        general=True,
    )

"""A collection that is empty, or a count that is 0."""

import ast
import re

from triage.answer import Finding
from triage.explainers.general.code import literal
from triage.explainers.general.crash import Crash
from triage.explainers.general.rules import Rules
from triage.explainers.general.words import either
from triage.quoting import quoted

rules = Rules("empty")
explain = rules.explain


@rules.on("division by zero", "modulo by zero", "division or modulo by zero", types="ZeroDivisionError")
def zero_divisor(crash: Crash) -> Finding | None:
    if not crash.own:
        return None
    line, dividing = crash.line, ast.Div | ast.FloorDiv | ast.Mod
    binary = line.one(ast.BinOp, lambda node: isinstance(node.op, dividing) and literal(node.right) is None)
    in_place = line.one(ast.AugAssign, lambda node: isinstance(node.op, dividing))
    divisor = line.text(binary.right) if binary else line.text(in_place.value) if in_place else ""
    if sized := re.fullmatch(r"len\((.*)\)", divisor):
        cause = "Its length is 0: no data was found, a filter removed it all, or `drop_last` dropped the only batch."
        return crash.says(
            f"{quoted(sized[1])} is empty", cause, "Check what fills it, and skip the empty case", word=divisor
        )
    if (
        re.search(
            r"(?i)(?<![a-z])lr(?![a-z])|schedul|warmup", f"{crash.frame.function if crash.frame else ''} {crash.code}"
        )
        and divisor
    ):
        cause = "In a learning-rate schedule that is a number of steps: the warmup is 0, or as long as the whole run."
        fix = f"Set the warmup to fewer steps than the total, or divide by {quoted(f'max(1, {divisor})')}"
        return crash.says(f"{quoted(divisor)} is 0", cause, fix, word=divisor)
    counted = "A count stays 0 when its loop has no items, as with an empty dataset, and `//` can round down to 0."
    return crash.says(
        f"{either(divisor, 'The divisor')} is 0",
        "The two values are equal." if " - " in divisor else counted,
        "Find out why it is 0, and handle that case before dividing",
        word=divisor,
    )


@rules.on(
    "Please pass `features` or at least one example", "Please pass features or at least one example", anywhere=True
)
def no_examples(crash: Crash) -> Finding:
    return crash.says(
        "The dataset is empty: not one row was read",
        """`datasets` takes the columns' types from the first row, and there was none, so passing `features` does not
        help. The file is empty, the folder has no file of the expected kind, or the generator yielded nothing.""",
        "Check that the path leads to data files with rows in them, or that the generator or loading script finds any",
    )


@rules.on(
    "num_samples should be a positive integer value, but got num_samples=0",
    "With n_samples=0,",
    "Found array with 0 sample(s)",
    "corresponds to no data",
    "Found no valid file for the classes",
    "Couldn't find any class folder",
    "not to be a single sample in your epoch_iterator",
)
def empty_dataset(crash: Crash) -> Finding:
    return crash.says(
        "The dataset is empty",
        "It has no samples: its folder or pattern matched no files, a filter removed every row, or the split got none.",
        "Print its length after each step of loading, starting with the path that it reads",
    )


@rules.on(
    "should be either positive and smaller than the number of samples {rows#} or a float",
    "With n_samples={rows#}, test_size={}the resulting train set will be empty",
)
def too_few_to_split(crash: Crash, rows: int) -> Finding | None:
    if rows != 1:
        return None
    return crash.says(
        "The dataset has only one sample, which is too few to split off a validation set",
        "The file holds one example, or all the data is nested in one JSON object and was read as one row.",
        "Give it more rows, as a JSON list or one object per line, or train without a validation split",
    )


@rules.on(
    "expects a non-empty TensorList",
    "expected a non-empty list of Tensors",
    "need at least one array to",
    "arg is an empty sequence",
    "iterable argument is empty",
    "No objects to concatenate",
    "Cannot choose from an empty sequence",
    "zero-size array to reduction operation",
    "of an empty sequence",
    "pop from empty list",
    "cannot be empty unless no samples are taken",
    "input.numel() == 0",
    "out of bounds for axis 0 with size 0",
    "out of bounds for dimension 0 with size 0",
    "tensor of 0 elements",
    "to have non-zero size",
    "No columns to parse from file",
    "mean requires at least one data point",
    "the input (got (0,",
)
def empty_input(crash: Crash) -> Finding | None:
    if not crash.frame:
        return None
    if "with size 0" in crash.message and re.search(r"where\(|nonzero\(", crash.code):
        cause = "`where` and `nonzero` give an empty result when nothing matches, and the line takes its first item."
        return crash.says("No element meets the condition", cause, "Handle the case with no match")
    call = crash.line.one(ast.Call, lambda node: node.args) if "with size 0" not in crash.message else None
    value = crash.line.text(call.args[0]) if call and crash.own else ""
    value = value if value in crash.code else ""
    return crash.says(
        f"{either(value, 'The data that this line passes')} is empty",
        "Nothing was collected: the loop that fills it had no items, a filter removed them all, or no file matched.",
        "Print its length before this line, check what fills it, and handle the empty case",
        word=value,
    )


@rules.on("Sample larger than population", "Cannot take a larger sample than population", "index k out of range")
def sample_too_large(crash: Crash) -> Finding:
    return crash.says(
        "The line asks for more items than there are",
        "The data is smaller than the number to pick from it.",
        "Limit the number with `min(k, len(data))`",
    )


@rules.on(types="StopIteration")
def nothing_next(crash: Crash) -> Finding | None:
    call = crash.line.call("next")
    if not call or not call.args or crash.through("nn/parallel/"):
        return None
    return crash.says(
        f"{quoted(crash.line.text(call.args[0]), 80)} has no more items",
        "It is empty, or has been used up. An iterator does not start again by itself.",
        "Create the iterator again when it ends, or give `next` a default",
        word="next",
    )

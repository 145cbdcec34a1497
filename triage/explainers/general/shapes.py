"""Tensors whose shapes disagree: which dimensions, and what they probably are."""

import math

from triage.answer import Finding
from triage.explainers.general.crash import Crash
from triage.explainers.general.rules import Rules
from triage.explainers.general.words import numbers_in
from triage.quoting import quoted

rules = Rules("shape")
explain = rules.explain

_PRINT = "Print the `.shape` of each tensor on this line, and"


@rules.on(
    "The size of tensor a ({left#}) must match the size of tensor b ({right#}) at non-singleton dimension {axis#}"
)
def elementwise(crash: Crash, left: int, right: int, axis: int) -> Finding | None:
    if not crash.site:
        return None
    if abs(left - right) == 1 and min(left, right) > 4:
        guess = "They are one apart, as when only one side is shifted, has a special token, or was rounded down."
    elif crash.through("loss.py:", "_loss") and not crash.own:
        guess = "The model's output and the target have different shapes."
    elif axis == 0 and "loss" in crash.site.code and max(left, right) <= 8:
        guess = "If a loss is not a single number, `DataParallel` returned one for each GPU: take its `.mean()`."
    elif axis == 0:
        guess = "That dimension counts the items, so they come from different batches or were sliced differently."
    elif crash.through("attention", "rotary", "embed") or "mask" in crash.site.code or "pos" in crash.site.code:
        guess = "That is probably the sequence length: the inputs and their mask or positions differ in length."
    else:
        guess = "Usually they come from layers of different widths, or from inputs of different lengths or sizes."
    return crash.says(
        f"Two tensors disagree in dimension {axis}: {left} against {right}",
        f"{quoted(crash.site.code or crash.site.function, 120)} combines them element by element. {guess}",
        f"{_PRINT} slice, pad or reshape one of them to match",
        general=True,
    )


@rules.on(
    "shape '[{shape}]' is invalid for input of size {size#}", "cannot reshape array of size {size#} into shape {shape}"
)
def reshape(crash: Crash, shape: str, size: int) -> Finding:
    sizes = numbers_in(shape)
    known = math.prod(item for item in sizes if item > 0)
    if -1 in sizes:
        cause = f"{size} is not a multiple of {known}, so no size fits the `-1`."
    else:
        small, large = sorted((size, known))
        ratio = f": a factor of {large // small}" if small > 0 and large % small == 0 else ""
        cause = f"That shape holds {known} values, and the tensor has {size}{ratio}."
    return crash.says(
        f"A tensor of {size} values cannot be reshaped to {sizes}",
        f"{cause} One of those sizes is assumed, such as the batch size, the length or the number of heads.",
        "Take the sizes from the tensor's own `.shape`, or correct the setting that they come from",
        general=True,
    )


@rules.on("stack expects each tensor to be equal size, but got [{first}] at entry 0 and [{other}] at entry")
def ragged(crash: Crash, first: str, other: str) -> Finding:
    one, two = numbers_in(first), numbers_in(other)
    if len(one) == 3 and one[1:] == two[1:] and {one[0], two[0]} <= {1, 3, 4}:
        cause, fix = "The images have different numbers of channels.", 'Open each with `.convert("RGB")`'
    else:
        cause = "Items can be stacked into a batch only if they all have one shape."
        fix = "Pad or truncate them to one length (resize images), in the dataset or in a `collate_fn`"
    return crash.says(f"The items have different shapes: {one} and {two}", cause, fix)


@rules.on(
    "expected sequence of length {} at dim",
    "inhomogeneous shape after",
    "each element in list of batch should be of equal size",
    "all input arrays must have the same shape",
    "Trying to resize storage that is not resizable",
)
def ragged_lists(crash: Crash) -> Finding | None:
    if "(got 0)" in crash.message:  # An empty item is more likely another kind of value than a short row.
        return None
    return crash.says(
        "Rows of different lengths are made into one tensor or array",
        "Every row must have the same length for that.",
        "Pad or truncate the rows to one length first, or keep them as a list",
    )


@rules.on("must match except in dimension {axis#}. Expected size {left#} but got size {right#} for tensor number")
def concatenation(crash: Crash, axis: int, left: int, right: int) -> Finding:
    return crash.says(
        f"The tensors joined along dimension {axis} differ in another dimension: {left} against {right}",
        "`torch.cat` needs every other dimension to be equal. Batches that were padded separately differ in length.",
        f"{_PRINT} pad or crop them to one size, or join along the dimension that differs",
    )


@rules.on(
    "index {index#} is out of bounds for dimension {axis#} with size {size#}",
    "index {index#} is out of bounds for axis {axis#} with size {size#}",
)
def out_of_bounds(crash: Crash, index: int, axis: int, size: int) -> Finding | None:
    if not size:
        return None
    cause = (
        "Indices start at 0, so it is one past the end." if index == size else "It was computed for a larger tensor."
    )
    return crash.says(
        f"Dimension {axis} has size {size}, and the code asks for index {index}",
        f"{cause} The loop's range, or the number of classes or tokens, does not match this tensor.",
        f"Take the range from the tensor's `.shape[{axis}]`, or build the tensor large enough",
        general=True,
    )


@rules.on(
    "The shape of the mask [{left}] at index{}indexed tensor [{right}]",
    "value tensor of shape [{left}] cannot be broadcast to indexing result of shape [{right}]",
    "value array of shape ({left}) could not be broadcast to indexing result of shape ({right})",
    "could not be broadcast together with shapes ({left}) ({right})",
    "could not broadcast input array from shape ({left}) into shape ({right})",
    "Target sizes: [{right}].  Tensor sizes: [{left}]",
    "output with shape [{left}] doesn't match the broadcast shape [{right}]",
    "must have same first dimension, but have shapes ({left}) and ({right})",
    "Given normalized_shape=[{right}], expected{}but got input of size{left}",
    "input.size(-1) must be equal to input_size. Expected {right}, got {left}",
    "The expanded size of the tensor ({right}) must match the existing size ({left})",
    "Expected hidden{}size ({right}), got [{left}]",
    "Expected size for first two dimensions of batch2 tensor to be: [{right}] but got: [{left}]",
    "has size {left} for operand {} which does not broadcast with previously seen size {right}",
    "along dimension {}; dimension is {right} but corresponding boolean dimension is {left}",
    "the array at index 0 has size {right} and the array at index {} has size {left}",
    "Shape of passed values is ({left}), indices imply ({right})",
    "The shape of the 2D attn_mask is torch.Size([{left}]), but should be ({right})",
    "expected shape={right}, found shape={left}",
    "indexing tensors could not be broadcast together with shapes [{left}], [{right}]",
    "expected index [{left}] to be {}than self [{right}]",
    "running_mean should contain {left} elements not {right}",
)
def mismatch(crash: Crash, left: str, right: str) -> Finding:
    one, two = numbers_in(left), numbers_in(right)
    differing = [f"{a} against {b}" for a, b in zip(reversed(one), reversed(two), strict=False) if a != b]
    swapped = " They hold the same sizes in another order, so one is transposed." * (sorted(one) == sorted(two))
    return crash.says(
        f"A shape of {one} is used where {two} is needed",
        f"From the last dimension, they differ: {differing[0] if differing else 'one has more of them'}.{swapped}",
        f"{_PRINT} build both from the same size, or slice one to match",
        general=True,
    )

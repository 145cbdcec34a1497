"""A tensor with too few or too many dimensions."""

import re

from triage.answer import Finding
from triage.explainers.general.crash import Crash
from triage.explainers.general.rules import Rules
from triage.explainers.general.words import numbers_in

rules = Rules("shape")
explain = rules.explain


_RANKS = (
    r"input\.dim\(\) = (?P<given>\d+) is not equal to len\(dims\) = (?P<wanted>\d)",
    r"Expected (?P<wanted>\d)-dimensional input.{0,100}? got (?P<given>\d)-dim",
    r"or (?P<wanted>\d)D \(batched\) input to conv\w+, but got input of size: (?P<given>\[.*?\])",
    r"(?P<wanted>\d)D(?: input)?,? \(?(?:but )?(?:got|received) (?P<given>\d)-?D",
    r"expected (?P<wanted>\d) dims\. Received (?P<given>\d)",
    r"must have (?P<wanted>\d) dimensions, got (?P<given>\d)",
    r"number of dimensions: got (?P<wanted>\d) and (?P<given>\d)",
    r"too many indices for (?:tensor of dimension |array: array is )(?P<given>\d)",
)


@rules.on("Dimension out of range (expected to be in range of [{low#}, {high#}], but got {axis#})")
def no_such_dimension(crash: Crash, low: int, high: int, axis: int) -> Finding:
    return crash.says(
        f"The tensor has {f'{-low} dimensions' if high else 'at most 1 dimension'}, and the code asks for {axis}",
        "The batch dimension may be missing. A bare `.squeeze()` removes it whenever a batch has one item.",
        "Add it with `.unsqueeze(0)`, name the dimension in `.squeeze(dim)`, or use `dim=-1`",
    )


@rules.on(
    "too many indices for ",
    "Tensors must have same number of dimensions",
    "input to conv{}but got input of size",
    "D input (got ",
    "number of dims don't match in permute",
    "number of dimensions in the tensor input does not match",
    "Expected input to be 2D or 3D",
    "Wrong shape: expected {} dims",
    "Index tensor must have the same number of dimensions",
    "must be a 3D tensor",
    "must be a matrix",
    "-dimensional input for {}-dimensional weight",
    "hx and cx should also be",
    "or fewer dimensions",
    "input must have {} dimensions, got",
    "must be 1-dimensional",
    "should be a 1d array",
    "is out of bounds for array of dimension",
    "repeat dims can not be smaller",
    "Found array with dim ",
)
def rank(crash: Crash) -> Finding | None:
    if "too many indices" in crash.message and "['" in crash.code.replace('"', "'"):
        return crash.says("A tensor is read as if it were a dict", "It has no keys.", "Use the tensor itself")
    counts = next((found for pattern in _RANKS if (found := re.search(pattern, crash.message[:500]))), None)
    if not counts and not crash.own:
        return None
    given = len(numbers_in(counts["given"])) if counts and "[" in counts["given"] else counts and counts["given"]
    needed = f", where {counts['wanted']} are needed" if counts and "wanted" in counts.groupdict() else ""
    return crash.says(
        f"A tensor has {given} dimensions{needed}" + ", fewer than the line indexes" * (not needed)
        if counts
        else "A tensor on this line has another number of dimensions than the operation needs",
        "A batch or channel dimension is missing or extra, as after a `.squeeze()`, a mean or picking one item.",
        "Print each tensor's `.shape`, and add the dimension with `.unsqueeze` or remove it with `.squeeze`",
        general=True,
    )

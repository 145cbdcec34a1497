"""A size, a range or an index that has the wrong value or type."""

import re

from triage.answer import Finding
from triage.explainers.general.crash import Crash
from triage.explainers.general.rules import Rules
from triage.quoting import quoted

rules = Rules("number")
explain = rules.explain


@rules.on(
    "empty range for randrange",
    "empty range in randrange",
    "low >= high",
    "high <= 0",
    "expects 'from' to be less than 'to'",
)
def empty_range(crash: Crash) -> Finding:
    return crash.says(
        "The range to pick a random position from is empty",
        "Its end is not above its start. Usually the data is empty, or shorter than the window or crop to cut from it.",
        "Check the data's length, and pad or skip what is too short, or use a smaller window",
    )


@rules.on("range() arg 3 must not be zero")
def zero_step(crash: Crash) -> Finding | None:
    call = crash.line.call("range") if crash.own else None
    if not call or len(call.args) != 3:
        return None
    step = crash.line.text(call.args[2])
    cause = "A `//` rounds down to 0 when there are fewer items than parts."
    return crash.says(f"The step {quoted(step)} is 0", cause, f"Use {quoted(f'max(1, {step})')}", word=step)


@rules.on("slice indices must be integers", "only integers, slices (`:`)")
def not_an_index(crash: Crash) -> Finding | None:
    if not crash.own:
        return None
    if "only integers" in crash.message and re.search(r"\[['\"]", crash.code):
        cause = "It is a NumPy array, and not a dict or a DataFrame. Only those have named columns."
        return crash.says("An array is indexed by a name", cause, "Index it by position, or keep the DataFrame")
    cause = "Usually it is a float: `/`, and a product with a fraction, give one even when the result is whole."
    return crash.says("An index on this line is not an integer", cause, "Use `//`, or wrap it in `int(...)`")


@rules.on("invalid index of a 0-dim tensor", "iteration over a 0-d ", "len() of a 0-d tensor", "len() of unsized")
def single_number(crash: Crash) -> Finding | None:
    if crash.frame not in crash.frames[-2:] or crash.through("decode"):
        return None
    return crash.says(
        "A single number is used as if it had items",
        "It was already reduced, as a loss is, or a bare `.squeeze()` removed the dimension of a batch of one.",
        "Read it with `.item()`, or keep the dimension with `.squeeze(-1)` or `.reshape(-1)`",
    )


@rules.on("Invalid format specifier", "Format specifier missing precision")
def conditional_format(crash: Crash) -> Finding | None:
    if not crash.own or not re.search(r":[^{}\s]{1,12} if ", crash.code):
        return None
    cause = "Everything after the colon is read as the format, the `if` included."
    return crash.says("An f-string has a condition after its format", cause, "Write `{(a if test else b):.4f}`")


@rules.on("Invalid device string: '{device}'")
def device_string(crash: Crash, device: str) -> Finding:
    return crash.says(
        f"{quoted(device)} does not name one device",
        'The form is "cuda:0". This one was built from a list of GPUs, an unset value or a name that had its prefix.',
        "Pass one GPU's number, and choose several with `CUDA_VISIBLE_DEVICES`",
    )


@rules.on("value cannot be converted to type at::Half without overflow", "to type c10::Half without overflow")
def beyond_float16(crash: Crash) -> Finding:
    cause = "float16 ends at 65504, so a mask value such as `-1e9` does not fit."
    return crash.says("A constant is too large for float16", cause, "Use `torch.finfo(tensor.dtype).min` in its place")

"""A tensor of the wrong type, device or state for an operation, and mistakes with autograd."""

import re

from triage.answer import Finding
from triage.explainers.general import edits
from triage.explainers.general.crash import Crash
from triage.explainers.general.rules import Rules
from triage.explainers.general.words import either, kind_of
from triage.quoting import quoted

rules = Rules("tensor")
explain = rules.explain


@rules.on(
    "grad can be implicitly created only for scalar outputs",
    "a Tensor with {count#} elements cannot be converted to Scalar",
    "only one element tensors can be converted to Python scalars",
    "only integer tensors of a single element can be converted",
)
def not_a_scalar(crash: Crash, count: int = 0) -> Finding:
    method = "backward" if "grad" in crash.message else "item"
    value = crash.line.receiver(method)
    if method == "item" and "loss" not in value.lower():
        return crash.says(
            f"{either(value, 'A tensor')} has several values, and is used as one number",
            "`.item()`, `float()` and `torch.tensor([...])` over tensors each need tensors of one element.",
            "Use `.tolist()` for all the values, `.mean()` for one, or `torch.stack` to join tensors",
        )
    loss = next(iter(re.findall(r"[\w.]*loss\w*", value)), value)
    return crash.says(
        f"The loss has {count or 'several'} values, and {quoted(method + '()')} needs one",
        '`DataParallel` returns one loss for each GPU, and `reduction="none"` one for each item.',
        edits.replaced(crash, "Average the loss first, with `.mean()`", loss, f"{loss}.mean()"),
        word=loss,
    )


@rules.on("Boolean value of Tensor with more than one value", "truth value of a{}is ambiguous")
def as_condition(crash: Crash) -> Finding | None:
    if not crash.own:
        return None
    return crash.says(
        "A whole tensor or array is used as a condition",
        "`if`, `and`, `or` and `in` need one truth value. A loss class called with the data fails in the same way.",
        "Use `.any()` or `.all()`, `&` and `|` for masks, or `is not None` to test whether it was given",
    )


@rules.on("device type tensor to numpy", "Can't call numpy() on Tensor that requires grad")
def to_numpy(crash: Crash) -> Finding:
    value = crash.line.receiver("numpy")
    state = "still has a gradient" if "grad" in crash.message else "is still on the GPU"
    return crash.says(
        f"A tensor that {state} is passed to NumPy",
        "NumPy, and so matplotlib and scikit-learn, take only detached tensors on the CPU, inside lists too.",
        edits.replaced(
            crash,
            "Call `.detach().cpu()` on it first, or `.item()` on a single number",
            f"{value}.numpy()",
            f"{value}.detach().cpu().numpy()",
        ),
    )


@rules.on("view size is not compatible with input tensor's size and stride")
def not_contiguous(crash: Crash) -> Finding:
    value = crash.line.receiver("view") if crash.own else ""
    return crash.says(
        "`.view` is called on a tensor that is not contiguous",
        "A transpose or a slice changed its layout in memory, and `.view` never copies.",
        edits.replaced(crash, "Use `.reshape`, or call `.contiguous()` first", f"{value}.view", f"{value}.reshape"),
    )


@rules.on(
    "Expected tensor for argument #1 'indices' to have",
    "tensors used as indices must be",
    "expected scalar type Long but found",
    "Expected dtype int64 for index",
    "one_hot is only applicable to index tensor",
    "nll_loss{}not implemented for",
)
def needs_integers(crash: Crash) -> Finding | None:
    if "'Half'" in crash.message:
        return None
    what = "The labels" if crash.through("loss") else "The indices or token ids"
    return crash.says(
        f"{what} must be 64-bit integers",
        "They were created or cast as another type: `torch.Tensor(...)` and an empty list both give floats.",
        "Convert them with `.long()`, and do not cast them along with the other inputs",
    )


@rules.on(
    "must have the same dtype, but got {found} and Float",
    "Found dtype {found} but expected Float",
    "result type Float can't be cast to the desired output type {found}",
)
def needs_floats(crash: Crash, found: str) -> Finding | None:
    if "same dtype" in crash.message:
        cause = "A linear layer takes floats. Token ids go through an `nn.Embedding` first."
        title = "A layer is given integers"
        return crash.says(title, cause, "Convert the input with `.float()`") if found in ("Long", "Int") else None
    return crash.says(
        f"A tensor of type {quoted(found)} is used where float32 is needed",
        "Usually it is the target of a regression or binary loss. NumPy gives float64, and whole numbers give int64.",
        "Convert the target with `.float()`",
    )


@rules.on(
    "argument '{name}' (position {}) must be Tensor, not {kind}",
    "argument '{name}' must be Tensor, not {kind}",
    "expected Tensor as element {} in argument {name}, but got {kind}",
)
def not_a_tensor(crash: Crash, name: str, kind: str) -> Finding:
    cause, fix = {
        "NoneType": ("A function before it returns nothing, or an optional input was left out.", "Return or pass it"),
        "tuple": ("The layer or model before it returns several values.", "Take the one that you need, such as `[0]`"),
        "str": ("Unpacking a dict or a model's output gives its keys.", "Read its fields by name"),
        "list": ("It was never made into one.", 'Use `torch.tensor`, `torch.stack` or `return_tensors="pt"`'),
        "numpy.ndarray": ("torch does not convert arrays by itself.", "Convert it with `torch.from_numpy`"),
    }.get(kind, ("The whole object was passed on.", "Pass the tensor that it holds, such as `.logits`"))
    return crash.says(f"A torch function's argument {quoted(name)} is {kind_of(kind)}, and not a tensor", cause, fix)


@rules.on("index out of range in self")
def embedding_index(crash: Crash) -> Finding:
    return crash.says(
        "An id is too large for its embedding table, or is negative",
        "The tokenizer has more tokens than the model, or the sequence is longer than the position table.",
        "Compare the largest id with the layer's `num_embeddings`, then enlarge the layer or truncate the input",
        general=True,
    )


@rules.on("device-side assert triggered")
def device_assert(crash: Crash) -> Finding:
    return crash.says(
        "A check inside a GPU kernel failed, usually on an index that is out of range",
        """Most often a label is not below the number of classes, or a token id is not below the embedding's size. The
        GPU reports it late, so the traceback may show the wrong line.""",
        "Restart the process, and run one batch on the CPU or with `CUDA_LAUNCH_BLOCKING=1` to see the real error",
        general=True,
    )


@rules.on(
    "could not infer output dtype", "Can only calculate the mean of floating types", "only support floating point"
)
def integer_mean(crash: Crash) -> Finding:
    value = crash.line.receiver("mean")
    return crash.says(
        f"{either(value, 'The tensor')} holds integers or booleans, and this operation needs floats",
        "A tensor that is built from whole numbers, or from a comparison, is not a float tensor.",
        edits.replaced(crash, "Call `.float()` on it first", f"{value}.mean", f"{value}.float().mean"),
    )


@rules.on("Unsupported types (<class '{kind}'>) passed to `{}`")
def gathered_number(crash: Crash, kind: str) -> Finding:
    return crash.says(
        f"accelerate is asked to gather or pad {kind_of(kind)}",
        "It handles only tensors, alone or inside lists, tuples and dicts.",
        "Wrap a number in `torch.tensor(value, device=accelerator.device)`, and keep other objects out of the outputs",
    )


@rules.on("must be tuple of Tensors, not Tensor", "cat() received an invalid combination of arguments - got (Tensor")
def not_a_list(crash: Crash) -> Finding:
    cause = "Its second argument is the dimension. What is already one tensor needs no joining."
    return crash.says("This torch function takes its tensors as one list", cause, "Put them in brackets: `[a, b]`")


@rules.on("{function}() received an invalid combination of arguments - got ({given}), but expected")
def argument_types(crash: Crash, function: str, given: str) -> Finding | None:
    if not crash.own and not (crash.site and crash.site.package in ("torch", "numpy")):
        return None
    odd = next((kind for kind in ("NoneType", "numpy.ndarray", "list", "str", "float") if kind in given), "")
    if "axis=" in given or "out=NoneType" in given:
        return crash.says("A NumPy function is called on a tensor", "It passes on NumPy's keywords.", "Use torch's")
    if not odd:
        return None
    advice = {
        "NoneType": "Set the size or the input that is `None`",
        "float": "Make sizes integers, with `//` or `int(...)`",
        "str": "Convert the setting with `int(...)`, or give its flag `type=int`",
    }
    return crash.says(
        f"{quoted(function)} is given {kind_of(odd)}, where it takes a tensor or an integer",
        f"It got {quoted(given, 100)}.",
        advice.get(odd, "Convert it with `torch.as_tensor`"),
        general=True,
    )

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
    "modified by an inplace operation: [{tensor}], which is output {} of {operation}, is at", "by an inplace operation"
)
def changed_in_place(crash: Crash, tensor: str = "", operation: str = "") -> Finding:
    if "CopySlices" in operation or "IndexPut" in operation:
        guess = "It was written to by index, as in `x[...] = y`."
    elif "AsStrided" in operation or "TBackward" in operation:
        guess = "It looks like a weight, so `optimizer.step()` probably ran between this forward and its backward pass."
    elif "Relu" in operation:
        guess = "It is a ReLU's output, so look for `inplace=True`, or a `+=` just after it."
    else:
        guess = "Look for `+=`, `x[...] = y`, or a method that ends in `_`."
    return crash.says(
        f"{either(tensor, 'A tensor')} was changed in place, and the backward pass needs its old value",
        f"The fault is in the forward pass, and not on the line that calls `backward`. {guess}",
        "Build a new tensor (`x = x + y`, `torch.cat`, `torch.where`), or `.clone()` it before changing it",
        "Find the line with `torch.autograd.set_detect_anomaly(True)`",
    )


@rules.on("leaf Variable that requires grad is being used in an in-place")
def parameter_in_place(crash: Crash) -> Finding:
    return crash.says(
        "A tensor that requires a gradient is changed in place",
        "Autograd cannot track an in-place change to a parameter, or to an input made with `requires_grad`.",
        "Work on a `.clone()`, or make the change under `torch.no_grad()` if it should have no gradient",
    )


@rules.on("Trying to backward through the graph a second time")
def second_backward(crash: Crash) -> Finding:
    return crash.says(
        "This loss depends on a graph that an earlier `backward()` has freed",
        """A tensor is carried over from an earlier step (a hidden state, a running loss, something computed before the
        loop), or two losses share one forward pass.""",
        "Call `.detach()` on what is carried over or compute it anew, or add the losses and call `backward()` once",
    )


@rules.on("does not require grad and does not have a grad_fn")
def no_graph(crash: Crash) -> Finding:
    return crash.says(
        "The loss is not connected to any trainable parameter",
        """Every parameter is frozen, the forward pass ran under `no_grad`, or the graph was cut by `.detach()`,
        `.item()`, `argmax` or `torch.tensor(...)`.""",
        "Print `requires_grad` along the way from the parameters to the loss, and keep the first step that loses it",
        general=True,
    )


@rules.on(
    "grad can be implicitly created only for scalar outputs",
    "a Tensor with {count#} elements cannot be converted to Scalar",
    "only one element tensors can be converted to Python scalars",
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
    "Found dtype {found} but expected Float", "result type Float can't be cast to the desired output type {found}"
)
def needs_floats(crash: Crash, found: str) -> Finding:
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


@rules.on("optimizer got an empty parameter list")
def nothing_to_train(crash: Crash) -> Finding:
    return crash.says(
        "The optimizer was given no parameters",
        "All are frozen or filtered out, the layers sit in a plain list, or the `parameters()` generator was used up.",
        "Check `requires_grad` and the filter, and keep layers in an `nn.ModuleList`",
    )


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

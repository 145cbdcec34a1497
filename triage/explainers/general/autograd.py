"""Mistakes that break the backward pass."""

import re

from triage.answer import Finding
from triage.explainers.general.crash import Crash
from triage.explainers.general.rules import Rules
from triage.explainers.general.words import either

rules = Rules("autograd")
explain = rules.explain
_TRAINERS = r"accelerate|transformers|deepspeed|lightning|trl|unsloth"


@rules.on(
    "modified by an inplace operation: [{tensor}], which is output {} of {operation}, is at", "by an inplace operation"
)
def changed_in_place(crash: Crash, tensor: str = "", operation: str = "") -> Finding:
    if "LongTensor" in crash.message and "is at version" in crash.message and not operation:
        return crash.says(
            "An integer tensor, such as token or position ids, was changed in place before the backward pass",
            """An embedding keeps its ids for that pass. `DistributedDataParallel` overwrites buffers such as
            `position_ids` at each forward call, so two calls before one `backward()` cause this.""",
            "Pass `broadcast_buffers=False` to it (`ddp_broadcast_buffers=False` for `Trainer`)",
            "If your code edits the ids, as when masking labels, `.clone()` them first",
        )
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
def no_graph(crash: Crash) -> Finding | None:
    """In a loop of the reporter's own that never mentions checkpointing, this outranks the entry about it."""
    caller = next((frame for frame in reversed(crash.frames) if frame.package != "torch"), None)
    if caller and caller.package and not re.search(_TRAINERS, caller.package):
        return None
    report = crash.case.report
    may_checkpoint = report.title or crash.through("trainer") or re.search(r"(?i)checkpoint|reentrant", report.text)
    return crash.says(
        "The loss is not connected to any trainable parameter",
        """Every parameter is frozen, the forward pass ran under `no_grad`, or the graph was cut by `.detach()`,
        `.item()`, `argmax` or `torch.tensor(...)`.""",
        "Print `requires_grad` along the way from the parameters to the loss, and keep the first step that loses it",
        general=bool(may_checkpoint),
    )


@rules.on("optimizer got an empty parameter list")
def nothing_to_train(crash: Crash) -> Finding:
    return crash.says(
        "The optimizer was given no parameters",
        "All are frozen or filtered out, the layers sit in a plain list, or the `parameters()` generator was used up.",
        "Check `requires_grad` and the filter, and keep layers in an `nn.ModuleList`",
    )


@rules.on("No inf checks were recorded")
def nothing_to_step(crash: Crash) -> Finding:
    return crash.says(
        "None of the optimizer's parameters got a gradient",
        "They are frozen or belong to another copy of the model, or the scaled `backward()` did not run.",
        "Build the optimizer from the parameters that train; load a peft adapter with `is_trainable=True`",
        general=True,
    )

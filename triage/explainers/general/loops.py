"""A training loop whose loader, schedule or callback is set up in a way that cannot work."""

import re

from triage.answer import Finding
from triage.explainers.general import edits
from triage.explainers.general.crash import Crash
from triage.explainers.general.rules import Rules
from triage.explainers.general.words import kind_of, nearest
from triage.quoting import quoted

rules = Rules("loop")
explain = rules.explain


@rules.on("sampler option is mutually exclusive with shuffle")
def sampler_and_shuffle(crash: Crash) -> Finding:
    fix = edits.with_keyword(crash, "Set `shuffle=False`, and shuffle in the sampler", "DataLoader", "shuffle", "False")
    return crash.says("The `DataLoader` is given two orders", "Its sampler already decides the order.", fix)


@rules.on("Sum of input lengths does not equal the length of the input dataset")
def split_sizes(crash: Crash) -> Finding:
    cause = "Rounding each part down loses rows, and fixed sizes fit only one dataset."
    fix = "Make the last size `len(dataset)` minus the others, or pass fractions such as `[0.9, 0.1]`"
    return crash.says("The sizes given to `random_split` do not add up", cause, fix)


@rules.on("only dense CPU tensors can be pinned")
def pinned_on_gpu(crash: Crash) -> Finding:
    return crash.says(
        "The dataset or the collator returns tensors that are already on the GPU",
        "With `pin_memory`, which `Trainer` turns on, the `DataLoader` needs them on the CPU.",
        "Remove the `.to(device)` there, or set `pin_memory=False` (`dataloader_pin_memory` for `Trainer`)",
    )


@rules.on("Expected a 'cuda' device type for generator but found 'cpu'")
def default_device(crash: Crash) -> Finding:
    return crash.says(
        "Tensors are created on the GPU by default, and the random generator is on the CPU",
        "`torch.set_default_device` and `set_default_tensor_type` also affect the shuffling in a `DataLoader`.",
        'Remove that call, or pass `generator=torch.Generator("cuda")`',
    )


@rules.on("Can't pickle local object '{name}'", "Can't get local object '{name}'", "Can't pickle <function {name} at")
def local_function(crash: Crash, name: str) -> Finding:
    return crash.says(
        f"{quoted(name.rpartition('.')[2])} cannot be saved or sent to a worker process",
        "Only a function or class at the top level of a module can be pickled: no lambda, and nothing nested.",
        "Define it at the top level and bind its values with `functools.partial`, or use `num_workers=0`",
    )


@rules.on("Tried to step {} times. The specified number of total steps is {total#}")
def schedule_ended(crash: Crash, total: int) -> Finding:
    return crash.says(
        f"The one-cycle schedule ended after {total} steps, and training went on",
        "It is stepped once for each batch, and was sized for fewer batches or epochs than this run has.",
        "Set `total_steps` to the number of epochs times `len(loader)`",
    )


@rules.on("RNN backward can only be called in training mode")
def left_in_eval(crash: Crash) -> Finding:
    cause = "Usually `model.eval()` was called to validate, and nothing switched it back."
    return crash.says("The model is in evaluation mode", cause, "Call `model.train()` at the start of each epoch")


@rules.on(
    "(monitor='{name}')` could not find the monitored key in the returned metrics: {logged}",
    "conditioned on metric `{name}` which is not available{}following: {logged}",
)
def not_logged(crash: Crash, name: str, logged: str) -> Finding:
    names = re.findall(r"[`']([\w/.@-]+)[`']", logged.partition("HINT")[0])
    near = nearest(name, names)
    return crash.says(
        f"Nothing has logged {quoted(name)}" + (f", but {quoted(near)} is logged" if near else ""),
        "The name differs from the one in `self.log`, or validation has not run.",
        f"Monitor {quoted(near)}" if near else "Log it in `validation_step`, and pass a validation loader",
    )


@rules.on("Can't find a valid checkpoint at {path}")
def nothing_to_resume(crash: Crash, path: str) -> Finding:
    return crash.says(
        f"{quoted(path)} holds no checkpoint to resume from",
        "The folder is missing, holds no weights, or is the output folder and not a `checkpoint-N` inside it.",
        "Point at a `checkpoint-N` folder that has the weights, or drop `resume_from_checkpoint`",
        general=True,
    )


@rules.on("initialize the default process group twice")
def started_twice(crash: Crash) -> Finding:
    cause = "`TrainingArguments`, `Accelerator` and DeepSpeed call it themselves, and so does a cell that runs again."
    fix = "Remove your call, or guard it with `if not torch.distributed.is_initialized()`"
    return crash.says("`init_process_group` has already been called", cause, fix)


@rules.on("'{kind}' object has no attribute 'backward'")
def no_loss(crash: Crash, kind: str) -> Finding | None:
    if crash.own or kind not in ("NoneType", "float", "int", "tuple", "dict"):
        return None
    return crash.says(
        f"The loss is {kind_of(kind)}, and not a tensor",
        "The model got no `labels`, or your `compute_loss` or `forward` returns something else on this path.",
        "Return the loss as one tensor, without `.item()`",
        general=True,
    )

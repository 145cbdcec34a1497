"""`DataParallel`, which `Trainer` turns on by itself when one process sees several GPUs."""

from triage.answer import Finding, Fix
from triage.explainers.general.crash import Crash
from triage.explainers.general.rules import Rules
from triage.quoting import quoted

rules = Rules("data-parallel")
explain = rules.explain

_FIXES = (
    Fix("Use one GPU", steps="export CUDA_VISIBLE_DEVICES=0"),
    Fix("Start one process for each GPU, with `torchrun` or `accelerate launch`"),
)


def _why(crash: Crash) -> str:
    by_trainer = crash.through("transformers/trainer.py:")
    return "`Trainer` uses `DataParallel` whenever plain `python` sees several GPUs." if by_trainer else ""


@rules.on(
    "must have its parameters and buffers on device {first} (device_ids[0]) but found one of them on device: {other}"
)
def misplaced(crash: Crash, first: str, other: str) -> Finding:
    return crash.says(
        f"`DataParallel` needs the whole model on {quoted(first)}, and part of it is on {quoted(other)}",
        f"It was never moved there, or a `device_map` spread or offloaded it. {_why(crash)}",
        f"Move it with {quoted(f'model.to({first!r})')}, and load it without `device_map`",
        *_FIXES,
    )


@rules.on("All tensors must be on devices[0]")
def spread_out(crash: Crash) -> Finding:
    cause = f"It needs the whole model on the first GPU, and a `device_map` or `.to` put it elsewhere. {_why(crash)}"
    return crash.says("`DataParallel` is given a model that is on another GPU", cause, *_FIXES)


@rules.on("chunk expects at least a 1-dimensional tensor")
def scalar_input(crash: Crash) -> Finding | None:
    if not crash.through("nn/parallel/"):
        return None
    cause = f"It splits every tensor argument among the GPUs, and a single number has nothing to split. {_why(crash)}"
    return crash.says("`DataParallel` cannot split a 0-dimensional tensor that the model is given", cause, *_FIXES)


@rules.on("StopIteration in replica", "found at least two devices, cuda", anywhere=True)
def by_accident(crash: Crash) -> Finding | None:
    if not crash.through("parallel/data_parallel.py:", "parallel/parallel_apply.py:") or "cpu" in crash.message[:200]:
        return None
    return crash.says(
        "The model does not work under `DataParallel`",
        f"""It copies the model to each GPU at every step. The copies have no `parameters()`, and share any tensor that
        is a plain attribute. {_why(crash)}""",
        *_FIXES,
    )


@rules.on("Input tensor at index {} has invalid shape [{one}], but expected [{other}]")
def outputs_differ(crash: Crash, one: str, other: str) -> Finding:
    cause = f"""One GPU returned {quoted(one)} and another {quoted(other)}, since the model pads each share of the batch
        by itself. {_why(crash)}"""
    return crash.says("`DataParallel` cannot gather outputs of different shapes", cause, *_FIXES)


@rules.on("NCCL Error")
def no_peer_access(crash: Crash) -> Finding | None:
    if not crash.through("parallel/data_parallel.py:"):
        return None
    return crash.says("NCCL failed while `DataParallel` copied the model between GPUs", _why(crash), *_FIXES)

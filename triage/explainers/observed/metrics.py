"""What a training log's own numbers show: a loss or a gradient norm that has stopped making sense."""

import math
import re
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal

Symptom = Literal["frozen", "nan-loss", "nan-gradient", "zero-loss", "zero-gradient", "equal-rewards"]

# `loss = 0` is code, so an equals sign counts only without spaces, as progress bars write it.
_METRIC = re.compile(
    r"""(?<![\w/.])(?:train(?:ing)?[_/ ])?(loss|grad[_ ]norm|learning_rate|lr|reward_std)["']?(?:: {0,3}|=)"""
    r"""(?:["']|tensor\()?(-?(?:nan|inf|\d{1,12}(?:\.\d{0,20})?(?:e[-+]?\d{1,3})?))(?!\w)""",
    re.IGNORECASE,
)
_TRAINABLE = re.compile(r"(?<![\w-])(?<!non )trainable param(?:eter)?s ?[:=] ?([\d,]{1,20})(?![\d.])", re.IGNORECASE)
_NAMES = {"grad norm": "grad_norm", "learning_rate": "lr"}
# A loss scaler skips about this many steps at most while it finds its scale.
_SKIPPED_STEPS = 8


@dataclass(frozen=True)
class Trouble:
    symptom: Symptom
    seen: str
    """A sentence that says what the log shows."""


def trouble_in(text: str) -> Trouble | None:
    """Only trouble that lasts to the end of the log counts."""
    counts = _TRAINABLE.findall(text)
    steps = _steps(text)
    if counts and not counts[-1].strip("0,") and not _is_falling(steps):
        return Trouble("frozen", "The log shows `trainable params: 0`.")
    return _in_steps(steps) if steps else None


def _steps(text: str) -> list[dict[str, float]]:
    lines = (line for line in text.splitlines() if "train_runtime" not in line)  # That has the whole run's mean.
    found = ({_NAMES.get(k.lower(), k.lower()): float(v) for k, v in _METRIC.findall(line)} for line in lines)
    return [step for step in found if "loss" in step or "grad_norm" in step]


def _in_steps(steps: list[dict[str, float]]) -> Trouble | None:
    if any("grad_norm" in step for step in steps):
        steps = [step for step in steps if "grad_norm" in step]
    latest = steps[::-1]
    no_gradient = list(takewhile(lambda step: not math.isfinite(step.get("grad_norm", 0)), latest))
    flat = list(takewhile(lambda step: step.get("grad_norm") == 0, latest))
    no_loss = list(takewhile(lambda step: not math.isfinite(step.get("loss", 0)), latest))
    zero = list(takewhile(lambda step: step.get("loss") == 0, latest))
    if "reward_std" in latest[0]:  # A policy-gradient loss is 0 by construction.
        zero = []
        if len(flat) >= 3 and all(step.get("reward_std") == 0 for step in flat):
            return Trouble("equal-rewards", f"`grad_norm` and `reward_std` are 0 in {_last(flat)}.")
        flat = []
    if zero and no_gradient:
        shown = "The log shows loss 0 and a NaN `grad_norm`. `Trainer` logs a NaN loss as 0."
        return Trouble("nan-loss", shown) if len(zero) > 1 or len(steps) == 1 else None
    if len(no_loss) > 1:
        return Trouble("nan-loss", f"The loss is NaN or infinite in {_last(no_loss)}.")
    # A skipped fp16 step leaves the learning rate where it was.
    is_scaling = len(no_gradient) < _SKIPPED_STEPS and len({step.get("lr") for step in no_gradient}) == 1
    if len(no_gradient) > 1 and not is_scaling:
        return Trouble("nan-gradient", f"`grad_norm` is NaN or infinite in {_last(no_gradient)}, and the loss is not.")
    if zero and not latest[0].get("grad_norm") and (len(zero) > 1 or (flat and len(steps) == 1)):
        if len(zero) == len(steps):
            return Trouble("zero-loss", "The loss is exactly 0 from the first logged step.")
        if abs(latest[len(zero)].get("loss", 0)) > 0.05 and len(zero) > 2:  # A loss that shrank to 0 has converged.
            return Trouble("nan-loss", "The loss drops to exactly 0 at once, which is how `Trainer` logs a NaN loss.")
    if len(flat) > 1 and len(flat) == len(steps) and not zero and not _is_falling(steps):
        return Trouble("zero-gradient", "`grad_norm` is exactly 0 in every logged step, and the loss does not fall.")
    return None


def _is_falling(steps: list[dict[str, float]]) -> bool:
    losses = [step["loss"] for step in steps if "loss" in step]
    return len(losses) > 1 and 0 < losses[-1] < 0.7 * losses[0]


def _last(steps: list[dict[str, float]]) -> str:
    return f"the last {len(steps)} logged steps"

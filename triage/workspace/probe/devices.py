"""Checks of where a model trains."""

from __future__ import annotations

import os
import sys
from typing import Any

from .alerts import Alerts
from .models import WatchedModel
from .objects import attributes, lineage, stack, variables

# A smaller model may well be faster on the CPU.
_WORTH_A_GPU = 10_000_000


def judge(model: WatchedModel, alerts: Alerts) -> None:
    module = model.module()
    if module is None or model.placement_judged:
        return
    model.placement_judged = True
    if "torch.DataParallel" in lineage(module):
        gpus = len(attributes(module)["device_ids"])
        if gpus > 1 and _trainer_arguments() is not None:
            alerts.warn("data-parallel-by-accident", gpus=gpus)
    tensors = [tensor for weight in model.weights if (tensor := weight.tensor()) is not None]
    if sum(weight.size for weight in model.weights) >= _WORTH_A_GPU and not model.is_sharded:
        torch: Any = sys.modules["torch"]
        on_cpu = all(tensor.device.type == "cpu" for tensor in tensors) and not torch.cuda.is_initialized()
        if on_cpu and _has_gpu(torch):
            arguments = _trainer_arguments() or {}
            if not (arguments.get("use_cpu") or arguments.get("no_cuda") or os.environ.get("ACCELERATE_USE_CPU")):
                alerts.warn("gpu-unused", build="cuda" if torch.version.cuda else "cpu")


def _trainer_arguments() -> dict[str, Any] | None:
    """None unless a Trainer is running."""
    for frame in stack():
        if frame.f_code.co_filename.endswith(os.path.join("transformers", "trainer.py")):
            return attributes(attributes(variables(frame).get("self")).get("args"))
    return None


def _has_gpu(torch: Any) -> bool:
    """Without `torch.cuda.is_available()`, after which a forked process can't use CUDA."""
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return False
    if torch.version.cuda:
        return bool(getattr(torch.cuda, "_device_count_nvml", int)() > 0)
    for name in os.listdir("/dev"):
        if name.startswith("nvidia") and name[6:].isdigit():
            try:  # A scheduler leaves every GPU listed, and refuses those that the job was not given.
                os.close(os.open(f"/dev/{name}", os.O_RDONLY))
            except OSError:
                continue
            return True
    return False

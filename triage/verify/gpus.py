"""Which GPUs this process may use, found without importing torch."""

import os
import shutil
import subprocess

from triage.kb.schema import Repro
from triage.settings import Device
from triage.verify.result import NoGpu


def visible_gpus() -> tuple[str, ...]:
    """Identifiers as CUDA_VISIBLE_DEVICES takes them."""
    program = shutil.which("nvidia-smi")
    if program is None:
        return ()
    try:
        query = [program, "--query-gpu=uuid", "--format=csv,noheader"]
        present = subprocess.run(query, capture_output=True, text=True, check=True, timeout=20).stdout.split()
    except (OSError, subprocess.SubprocessError):
        return ()
    allowed = os.environ.get("CUDA_VISIBLE_DEVICES")
    if allowed is None or not present:
        return tuple(present)
    return tuple(name for name in allowed.replace(" ", "").split(",") if name.isdigit() or name[:4] in ("GPU-", "MIG-"))


def gpus_for(repro: Repro, device: Device, available: tuple[str, ...]) -> tuple[str, ...]:
    """The GPUs that a repro gets to see."""
    if repro.device == "cpu":
        return ()
    if device == "cpu":
        if repro.device == "cuda":
            raise NoGpu("This repro needs a GPU, and the device is set to cpu.")
        return ()
    if len(available) >= repro.gpus:
        return available[: repro.gpus]
    if "cuda" in (repro.device, device):
        needed = "a GPU" if repro.gpus == 1 else f"{repro.gpus} GPUs"
        raise NoGpu(f"This run needs {needed}, and the runner has {len(available) or 'none'}.")
    return ()

"""Which GPUs this process may use, found without importing torch."""

import contextlib
import os
import re
import shutil
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

from triage.kb.schema import Repro
from triage.settings import Device
from triage.verify.result import NoGpu, UnusableGpu

DEVICES = Path("/dev")


@dataclass(frozen=True)
class Gpu:
    id: str
    """As CUDA_VISIBLE_DEVICES takes it."""
    name: str = ""
    driver: int | None = None
    capability: float | None = None

    def __str__(self) -> str:
        facts = f"driver {self.driver or 'unknown'}, compute capability {self.capability or 'unknown'}"
        return f"{self.name or 'a GPU'} ({facts})"


def visible_gpus() -> tuple[Gpu, ...]:
    # nvidia-smi of driver 470 refuses the whole query if it names compute_cap.
    present = _listed("uuid,name,driver_version,compute_cap") or _listed("uuid,name,driver_version")
    allowed = os.environ.get("CUDA_VISIBLE_DEVICES")
    if allowed is None or not present:
        return tuple(present)
    # nvidia-smi numbers them by PCI address, and CUDA by default puts the fastest first.
    if os.environ.get("CUDA_DEVICE_ORDER") != "PCI_BUS_ID":
        present.sort(key=lambda gpu: -(gpu.capability or 0))
    visible = []
    for name in allowed.replace(" ", "").split(","):
        matching = [gpu for number, gpu in enumerate(present) if _names(name, number, gpu)]
        if not matching:  # CUDA too ignores what follows an identifier that it does not know.
            break
        visible.append(replace(matching[0], id=name))
    return tuple(visible)


def gpus_for(repro: Repro, device: Device, available: tuple[Gpu, ...]) -> tuple[Gpu, ...]:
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


def load_uvm() -> None:
    """After a boot, CUDA creates /dev/nvidia-uvm on first use through a setuid helper, which a sandbox cannot run."""
    uvm = DEVICES / "nvidia-uvm"
    if (DEVICES / "nvidiactl").exists() and not uvm.exists():
        _output("nvidia-modprobe", "-u", "-c=0")
        if not uvm.exists():
            raise UnusableGpu("/dev/nvidia-uvm is missing. Create it with `sudo nvidia-modprobe -u -c=0`.")


def _names(name: str, number: int, gpu: Gpu) -> bool:
    """A MIG slice is not in the list, so it is taken to be of the first GPU's kind."""
    return name == str(number) or name.startswith("MIG-") or (name.startswith("GPU-") and gpu.id.startswith(name))


def _listed(fields: str) -> list[Gpu]:
    gpus = []
    for line in _output("nvidia-smi", f"--query-gpu={fields}", "--format=csv,noheader").splitlines():
        uuid, name, driver, capability, *_ = [*map(str.strip, line.split(",")), "", "", ""]
        if uuid.startswith("GPU-"):
            major = re.match(r"\d+", driver)
            known = re.fullmatch(r"\d+\.\d+", capability)
            gpus.append(Gpu(uuid, name, int(major[0]) if major else None, float(capability) if known else None))
    return gpus


def _output(name: str, *arguments: str) -> str:
    """Nothing if the program is absent or fails."""
    if program := shutil.which(name):
        with contextlib.suppress(OSError, subprocess.SubprocessError):
            return subprocess.run([program, *arguments], capture_output=True, text=True, check=True, timeout=20).stdout
    return ""

"""The command line and variables that confine the harness."""

import os
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from triage.verify.envs.environments import Environment

HARNESS = Path(__file__).with_name("harness.py")
_INNER_HARNESS = "/triage/harness.py"
_INNER_SCRATCH = "/tmp/run"
_SCRATCH_BYTES = 1 << 30
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/hosts", "/etc/ld.so.cache", "/etc/alternatives")
# torch reads the processor's features here, and CUDA its devices.
_SYSTEM_INFORMATION = ("/sys/devices/system", "/sys/module", "/sys/bus/pci", "/sys/class")
# /sys/bus/pci holds links into these, and gloo refuses to start if they dangle.
_PCI_ROOTS = tuple(Path("/sys/devices").glob("pci*"))


@cache
def bubblewrap_problem() -> str | None:
    """Why bubblewrap cannot be used here, or None when it can."""
    if shutil.which("bwrap") is None:
        return "bubblewrap is not installed"
    done = subprocess.run([*_bubblewrap((), 1, gpus=False), "true"], capture_output=True, text=True, errors="replace")
    return None if done.returncode == 0 else f"bubblewrap does not work here ({done.stderr.strip()[:200]})"


def confined(
    environment: Environment, scratch: Path, gpus: Sequence[str], extra: Mapping[str, str], shm_mb: int
) -> tuple[list[str], dict[str, str]]:
    """The command and its variables. `scratch` is the working folder where there is no bubblewrap."""
    python = [str(environment.python), "-IBu"]
    if bubblewrap_problem():
        return [*python, str(HARNESS)], _variables(environment, str(scratch), gpus) | dict(extra)
    command = _bubblewrap(environment.readable, shm_mb, gpus=bool(gpus))
    return [*command, *python, _INNER_HARNESS], _variables(environment, _INNER_SCRATCH, gpus) | dict(extra)


def _bubblewrap(readable: Sequence[Path], shm_mb: int, gpus: bool) -> list[str]:
    command = [shutil.which("bwrap") or "bwrap", "--unshare-all", "--die-with-parent", "--cap-drop", "ALL"]
    command += ["--hostname", "localhost", "--proc", "/proc", "--dev", "/dev"]
    command += ["--size", str(shm_mb << 20), "--tmpfs", "/dev/shm"]
    command += ["--size", str(_SCRATCH_BYTES), "--tmpfs", "/tmp", "--dir", _INNER_SCRATCH]
    folders = sorted({*map(Path, _SYSTEM), *map(Path, _SYSTEM_INFORMATION), *_PCI_ROOTS, *readable})
    for folder in folders:
        if not any(parent in folders for parent in folder.parents):
            command += ["--ro-bind-try", str(folder), str(folder)]
    if gpus:
        for device in (*Path("/dev").glob("nvidia*"), *Path("/dev").glob("dxg")):
            command += ["--dev-bind", str(device), str(device)]
    command += ["--ro-bind", str(HARNESS), _INNER_HARNESS, "--remount-ro", "/", "--remount-ro", "/dev"]
    return [*command, "--chdir", _INNER_SCRATCH]


def _variables(environment: Environment, scratch: str, gpus: Sequence[str]) -> dict[str, str]:
    variables = {
        "PATH": f"{environment.python.parent}:/usr/bin:/bin",
        "HOME": scratch,
        "TMPDIR": scratch,
        "USER": "triage",
        "LANG": "C.UTF-8",
        "NO_COLOR": "1",
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONUNBUFFERED": "1",
        "CUDA_VISIBLE_DEVICES": ",".join(gpus),
        # Asking whether CUDA is available must not start it, or the forked arms could not use it.
        "PYTORCH_NVML_BASED_CUDA_CHECK": "1",
        "GLOO_SOCKET_IFNAME": "lo0" if os.uname().sysname == "Darwin" else "lo",
        "HF_HUB_OFFLINE": "1",
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "HF_DATASETS_DISABLE_PROGRESS_BARS": "1",
        "WANDB_MODE": "disabled",
        "TOKENIZERS_PARALLELISM": "false",
        **dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"), "1"),
    }
    # These say where the driver lies and which kernels suit the processor.
    passed_on = ("OPENBLAS_CORETYPE", *(("LD_LIBRARY_PATH",) if gpus else ()))
    return variables | {name: os.environ[name] for name in passed_on if name in os.environ}

"""Bubblewrap's command line, and what the bubblewrap on this machine can do."""

import shutil
import subprocess
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from triage.verify import gpus

HARNESS = Path(__file__).with_name("harness.py")
INNER_HARNESS = "/triage/harness.py"
INNER_SCRATCH = "/tmp/run"
_SCRATCH_BYTES = 1 << 30
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/hosts", "/etc/ld.so.cache", "/etc/alternatives")
# torch reads the processor's features here, and CUDA its devices.
_SYSTEM_INFORMATION = ("/sys/devices/system", "/sys/module", "/sys/bus/pci", "/sys/class")


def bubblewrap_problem() -> str | None:
    """Why bubblewrap cannot be used here, or None when it can."""
    return None if limits_sizes() else _problem(shutil.which("bwrap"), None)


def limits_sizes() -> bool:
    """`--size` came in 0.7.0, and a setuid bubblewrap refuses it. The sandbox works without it."""
    return _problem(shutil.which("bwrap"), 1) is None


def bubblewrap(readable: Sequence[Path], shm_mb: int, with_gpus: bool) -> list[str]:
    return _command(shutil.which("bwrap") or "bwrap", readable, shm_mb if limits_sizes() else None, with_gpus)


@cache
def _problem(program: str | None, shm_mb: int | None) -> str | None:
    if program is None:
        return "bubblewrap is not installed"
    command = [*_command(program, (), shm_mb, with_gpus=False), "true"]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    return None if done.returncode == 0 else f"bubblewrap does not work here ({done.stderr.strip()[:200]})"


def _command(program: str, readable: Sequence[Path], shm_mb: int | None, with_gpus: bool) -> list[str]:
    command = [program, "--unshare-all", "--die-with-parent", "--cap-drop", "ALL"]
    command += ["--hostname", "localhost", "--proc", "/proc", "--dev", "/dev"]
    command += [*(["--size", str(shm_mb << 20)] if shm_mb else []), "--tmpfs", "/dev/shm"]
    command += [*(["--size", str(_SCRATCH_BYTES)] if shm_mb else []), "--tmpfs", "/tmp", "--dir", INNER_SCRATCH]
    # /sys/bus/pci holds links into these, and gloo refuses to start if they dangle.
    pci_roots = Path("/sys/devices").glob("pci*")
    folders = sorted({*map(Path, _SYSTEM), *map(Path, _SYSTEM_INFORMATION), *pci_roots, *readable})
    for folder in folders:
        if not any(parent in folders for parent in folder.parents):
            command += ["--ro-bind-try", str(folder), str(folder)]
    if with_gpus:
        for device in (*gpus.DEVICES.glob("nvidia*"), *gpus.DEVICES.glob("dxg")):
            command += ["--dev-bind", str(device), f"/dev/{device.name}"]
    command += ["--ro-bind", str(HARNESS), INNER_HARNESS, "--remount-ro", "/", "--remount-ro", "/dev"]
    return [*command, "--chdir", INNER_SCRATCH]

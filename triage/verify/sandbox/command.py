"""The command line and variables that confine the harness."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from triage.verify.envs.environments import Environment
from triage.verify.sandbox.bubblewrap import HARNESS, INNER_HARNESS, INNER_SCRATCH, bubblewrap, bubblewrap_problem

# Without bubblewrap nothing else keeps a library from reporting home.
_NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_OFFLINE": "1",
    "HF_DATASETS_OFFLINE": "1",
    "ORT_DISABLE_TELEMETRY": "1",
    "RAY_USAGE_STATS_ENABLED": "0",
    "GRADIO_ANALYTICS_ENABLED": "False",
    "WANDB_MODE": "disabled",
    "WANDB_ERROR_REPORTING": "false",
}


def on_macos() -> bool:
    return os.uname().sysname == "Darwin"


def confined(
    environment: Environment, scratch: Path, gpus: Sequence[str], extra: Mapping[str, str], shm_mb: int
) -> tuple[list[str], dict[str, str]]:
    """The command and its variables. `scratch` is the working folder where there is no bubblewrap."""
    python = [str(environment.python), "-IBu"]
    if bubblewrap_problem():
        return [*python, str(HARNESS)], _variables(environment, str(scratch), gpus) | dict(extra)
    command = bubblewrap([*environment.readable, *(_library_folders() if gpus else ())], shm_mb, bool(gpus))
    return [*command, *python, INNER_HARNESS], _variables(environment, INNER_SCRATCH, gpus) | dict(extra)


def _library_folders() -> list[Path]:
    """Clusters and containers keep the driver's libraries outside /usr, often behind links."""
    named = [Path(name) for name in os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep) if name.startswith("/")]
    targets = [link.resolve().parent for folder in named for link in folder.glob("lib[cn][uv]*.so*")]
    exposing = (Path.home().resolve(), Path(INNER_SCRATCH))
    return [path for path in (*named, *targets) if not any(item.is_relative_to(path.resolve()) for item in exposing)]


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
        # torch 2.13 sends Llama's rotary `bmm` to a Triton kernel, which needs a C compiler and Python.h.
        "TORCH_DISABLE_NATIVE_JIT": "1",
        "GLOO_SOCKET_IFNAME": "lo0" if on_macos() else "lo",
        "HF_DATASETS_DISABLE_PROGRESS_BARS": "1",
        "TOKENIZERS_PARALLELISM": "false",
        **dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"), "1"),
        **_NO_TELEMETRY,
    }
    if gpus:  # A device-side assert would otherwise surface at some later line, perhaps inside check().
        variables["CUDA_LAUNCH_BLOCKING"] = "1"
    if on_macos():  # The harness hides Apple's GPU from its own process; this reaches those that a script starts.
        variables["ACCELERATE_USE_CPU"] = "true"
    # These say where the driver lies, how it numbers the GPUs, and which kernels suit the processor.
    passed_on = ("OPENBLAS_CORETYPE", *(("LD_LIBRARY_PATH", "CUDA_DEVICE_ORDER") if gpus else ()))
    return variables | {name: os.environ[name] for name in passed_on if name in os.environ}

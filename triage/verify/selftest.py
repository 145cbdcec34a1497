"""Finding out what this machine can verify, by running something."""

from dataclasses import dataclass

from triage.settings import Settings
from triage.verify import environments
from triage.verify.choose import Request
from triage.verify.gpus import visible_gpus
from triage.verify.judge import judge_fix
from triage.verify.observer import Observer
from triage.verify.resolutions import resolve_stack
from triage.verify.result import NotRun
from triage.verify.rig import Rig
from triage.verify.runs import Job

_SCRIPT = """import torch

ones = torch.ones(8, 8, device={device!r})
product = ones @ ones


def check():
    assert product.sum().item() == 512
"""


@dataclass(frozen=True)
class Ability:
    works: bool
    detail: str


def try_device(device: str, settings: Settings, observer: Observer) -> Ability:
    """Multiply two matrices on `cpu` or `cuda`, the way that a repro would be run."""
    gpus = visible_gpus() if settings.device != "cpu" else ()
    if device == "cuda" and not gpus:
        return Ability(False, "the device is set to cpu" if settings.device == "cpu" else "no NVIDIA GPU is visible")
    script = _SCRIPT.format(device=device)
    job = Job(script, fresh=False, env={}, shm_mb=64, gpus=gpus[:1] if device == "cuda" else ())
    try:
        request = Request(settings.torch, {}, None)
        packages = (
            environments.existing(settings.python) if settings.python else resolve_stack(request, bool(gpus), settings)
        )
        rig = Rig(job, packages, settings.model_copy(update={"fresh": True}), observer)
        [run] = rig.run([(f"Multiplying matrices on {device}", script)])
    except (NotRun, OSError) as reason:
        return Ability(False, str(reason))
    outcome = judge_fix(run, ())
    if outcome.status != "verified":
        return Ability(False, outcome.detail)
    return Ability(True, f"torch {rig.versions['torch']} multiplied two matrices on {run.device}")

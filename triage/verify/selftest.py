"""Finding out what this machine can verify, by running something."""

from dataclasses import dataclass, replace

from triage.settings import Settings
from triage.verify.envs import environments
from triage.verify.envs.choose import EnvironmentRequest
from triage.verify.envs.resolutions import resolve_stack
from triage.verify.executor import Executor
from triage.verify.gpus import visible_gpus
from triage.verify.judge import judge_fix
from triage.verify.observer import Observer
from triage.verify.result import NotRun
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
    job = _job(gpus if device == "cuda" else ())
    try:
        request = EnvironmentRequest(settings.torch, {}, None)
        packages = (
            environments.existing(settings.python) if settings.python else resolve_stack(request, bool(gpus), settings)
        )
        return try_executor(Executor(job, packages, settings, observer))
    except (NotRun, OSError) as reason:
        return Ability(False, str(reason))


def try_executor(executor: Executor) -> Ability:
    """The same with an executor's own packages, on its GPU if it has one."""
    executor = replace(
        executor, job=_job(executor.job.gpus), settings=executor.settings.model_copy(update={"fresh": True})
    )
    [run] = executor.run([(f"Multiplying matrices on {'cuda' if executor.job.gpus else 'cpu'}", executor.job.original)])
    outcome = judge_fix(run, ())
    if outcome.status != "verified":
        return Ability(False, outcome.detail)
    return Ability(True, f"torch {executor.versions['torch']} multiplied two matrices on {run.device}")


def _job(gpus: tuple[str, ...]) -> Job:
    return Job(_SCRIPT.format(device="cuda" if gpus else "cpu"), fresh=False, env={}, shm_mb=64, gpus=gpus[:1])

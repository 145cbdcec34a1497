"""Finding out what this machine can verify, by running something."""

from dataclasses import dataclass, replace

from triage.kb.schema import PackageRange, Repro
from triage.settings import Settings
from triage.verify.envs import environments
from triage.verify.envs.choose import choose, current
from triage.verify.envs.resolutions import resolve_stack
from triage.verify.executor import Executor
from triage.verify.gpus import load_uvm, visible_gpus
from triage.verify.judge import judge_fix
from triage.verify.observer import Observer
from triage.verify.result import NotRun
from triage.verify.runs import ReproJob

_STEP = """
before = [weight.detach().clone() for weight in model.parameters()]
loss.backward()
torch.optim.AdamW(model.parameters(), lr=0.1).step()


def check():
    assert loss.isfinite(), "the loss is not finite"
    assert not all(map(torch.equal, before, model.parameters())), "no weight changed"
"""
_LLAMA = f"""import torch

import tiny

model = tiny.model().to({{device!r}})
tokens = torch.tensor([[4, 6, 8, 10]], device={{device!r}})
loss = model(tokens, labels=tokens).loss{_STEP}"""
# For an environment whose transformers may be absent, or broken on purpose. Llama's rotary embedding is such a `bmm`.
_SCRIPT = f"""import torch

model = torch.nn.Linear(8, 8).to({{device!r}})
ones = torch.ones(1, 8, 1, device={{device!r}})
loss = model(torch.bmm(ones, ones.transpose(1, 2))).square().mean(){_STEP}"""
_PACKAGES = Repro(
    device="either", proves="it trains", packages={"torch": PackageRange(), "transformers": PackageRange()}
)


@dataclass(frozen=True)
class Ability:
    works: bool
    detail: str


def try_device(device: str, settings: Settings, observer: Observer) -> Ability:
    """Train a tiny Llama for one step on `cpu` or `cuda`, the way that a repro would be run."""
    gpus = visible_gpus()[:1] if device == "cuda" and settings.device != "cpu" else ()
    if device == "cuda" and not gpus:
        return Ability(False, "the device is set to cpu" if settings.device == "cpu" else "no NVIDIA GPU is visible")
    try:
        if gpus:
            load_uvm()
        packages = (
            environments.existing(settings.python)
            if settings.python
            else resolve_stack(current(_PACKAGES, settings) or choose(_PACKAGES, {}, settings), gpus, settings)
        )
        job = ReproJob("", fresh=False, env={}, shm_mb=_PACKAGES.shm_mb, gpus=tuple(gpu.id for gpu in gpus))
        return try_executor(Executor(job, packages, settings, observer), llama="transformers" in packages.versions)
    except (NotRun, OSError) as reason:
        return Ability(False, str(reason))


def try_executor(executor: Executor, llama: bool = False) -> Ability:
    """One training step with an executor's own packages, on its GPU if it has one."""
    device, model = "cuda" if executor.job.gpus else "cpu", "a tiny Llama" if llama else "one layer"
    script = (_LLAMA if llama else _SCRIPT).format(device=device)
    job = replace(executor.job, original=script, fresh=False, env={}, gpus=executor.job.gpus[:1])
    executor = replace(executor, job=job, settings=executor.settings.model_copy(update={"fresh": True}))
    [run] = executor.run([(f"Training {model} on {device}", script)])
    outcome = judge_fix(run)
    if outcome.status != "verified":
        return Ability(False, outcome.detail)
    return Ability(True, f"torch {executor.versions['torch']} trained {model} for one step on {run.device}")

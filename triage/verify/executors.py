"""Making an executor for each environment that one plan needs."""

import datetime
from dataclasses import dataclass

from packaging.version import Version

from triage.kb.schema import Entry, Repro
from triage.settings import Settings
from triage.verify.envs import environments
from triage.verify.envs.choose import EnvironmentRequest
from triage.verify.envs.resolutions import resolve_stack
from triage.verify.executor import Executor
from triage.verify.gpus import Gpu
from triage.verify.observer import Observer
from triage.verify.plan import Plan
from triage.verify.result import NotRun
from triage.verify.runs import ReproJob

_STRICT_LOAD_RELEASE = Version("2.6")
_STRICT_LOAD_DATE = datetime.date(2025, 1, 29)


@dataclass(frozen=True)
class Executors:
    plan: Plan
    entry: Entry
    repro: Repro
    settings: Settings
    observer: Observer
    gpus: tuple[Gpu, ...]
    """Those that the repro gets to see."""
    fresh: bool = False
    """Whether each arm must do its own imports, whatever the entry says."""

    @property
    def script(self) -> str:
        return self.entry.scripts[self.repro.script]

    def of(self, request: EnvironmentRequest | None, rationed: bool = False) -> Executor:
        """None asks for the environment given with --python."""
        job = ReproJob(
            original=self.script,
            fresh=self.fresh or self.repro.fresh,
            env={**self._old_torch_defaults(request), **self.repro.env},
            shm_mb=self.repro.shm_mb,
            gpus=tuple(gpu.id for gpu in self.gpus),
        )
        if request:
            stack = resolve_stack(request, self.gpus, self.settings)
            # The names in a probe or a filled repro come from a report, and they choose its releases.
            rationed = rationed or self.plan.probe is not None or bool(self.plan.values)
            return Executor(job, stack, self.settings, self.observer, rationed)
        assert self.settings.python
        environment = environments.existing(self.settings.python)
        if absent := [name for name in self.repro.packages if name not in environment.versions]:
            raise NotRun(f"The environment given with --python lacks {', '.join(absent)}.")
        return Executor(job, environment, self.settings, self.observer)

    def _old_torch_defaults(self, request: EnvironmentRequest | None) -> dict[str, str]:
        """Today's torch stands in for one from before `torch.load` became strict, so it must load as that one did."""
        if request is None:
            return {}
        reported = self.plan.reported.get("torch")
        old = Version(reported) < _STRICT_LOAD_RELEASE if reported else False
        dated_before = request.date is not None and request.date < _STRICT_LOAD_DATE
        return {"TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1"} if old or dated_before else {}

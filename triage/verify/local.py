"""Carrying out a plan on this machine."""

import datetime
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from packaging.version import Version

from triage.errors import TriageError, refusal
from triage.kb import edits
from triage.kb.load import KnowledgeBase
from triage.kb.schema import Change, Entry, Repro
from triage.settings import Settings
from triage.verify.api_repro import probe_entry
from triage.verify.envs import environments
from triage.verify.envs.cache import TooManyBuilds
from triage.verify.envs.choose import EnvironmentRequest, choose, same_release, with_requirements
from triage.verify.envs.resolutions import resolve_stack
from triage.verify.envs.uv import Unresolvable
from triage.verify.executor import Executor
from triage.verify.gpus import gpus_for, visible_gpus
from triage.verify.judge import judge_fix, judge_repro, judge_trap, tail
from triage.verify.observer import SILENT, Observer
from triage.verify.plan import Plan
from triage.verify.result import FixOutcome, NoGpu, NotRun, Result, TrapOutcome, UnusableGpu
from triage.verify.runs import Job, Run
from triage.verify.selftest import try_executor

_STRICT_LOAD_RELEASE = Version("2.6")
_STRICT_LOAD_DATE = datetime.date(2025, 1, 29)
_FORKED_TOO_LATE = re.compile(r"re-initialize CUDA in forked|CUDA.*initialization (error|failed)")


def run_plan(plan: Plan, kb: KnowledgeBase, settings: Settings, observer: Observer = SILENT) -> Result:
    """Whatever keeps the repro from running is a `not-run` result with the reason."""
    try:
        entry, repro = _own_copy(plan, kb, settings)
        return _on_a_working_device(_Trial(plan, entry, repro, settings, observer, visible_gpus()))
    except NotRun as reason:
        return Result(entry=plan.entry, status="not-run", detail=str(reason), no_gpu=isinstance(reason, NoGpu))
    except OSError as error:
        return Result(entry=plan.entry, status="not-run", detail=f"The runner's system refused: {refusal(error)}.")


def _on_a_working_device(trial: "_Trial") -> Result:
    try:
        return trial.result()
    except UnusableGpu:
        if "cuda" in (trial.plan.device, trial.repro.device):
            raise
    result = replace(trial, plan=trial.plan.model_copy(update={"device": "cpu"})).result()
    return _substituted(result, "the CPU in place of a GPU that torch could not use")


def _substituted(result: Result, what: str) -> Result:
    return result.model_copy(update={"substitutions": (*result.substitutions, what)})


def _own_copy(plan: Plan, kb: KnowledgeBase, settings: Settings) -> tuple[Entry, Repro]:
    """The code that runs comes from this runner's knowledge base, never from the plan."""
    try:
        entry = probe_entry(plan.entry, plan.probe, settings.cache_dir) if plan.probe else kb.entry(plan.entry)
    except TriageError as error:
        raise NotRun(f"The runner cannot load the entry: {error}") from None
    repro = entry.repro(plan.script)
    in_range = all(number < len(entry.fixes) for number in plan.fixes) and all(
        number < len(entry.traps) for number in plan.traps
    )
    if entry.hash != plan.hash or repro is None or not in_range:
        raise NotRun(f"The runner has another version of the entry {plan.entry}.")
    return entry, repro


@dataclass(frozen=True)
class _Trial:
    plan: Plan
    entry: Entry
    repro: Repro
    settings: Settings
    observer: Observer
    available_gpus: tuple[str, ...]

    def result(self) -> Result:
        if self.settings.python:
            return self._attempt(None)
        # No GPU is worth knowing before any network is used.
        gpus_for(self.repro, self.plan.device, self.available_gpus)
        self.observer.progress("Choosing versions")
        theirs, ours = (choose(self.repro, versions, self.settings) for versions in (self.plan.reported, {}))
        if theirs == ours:
            return self._attempt(ours)
        try:
            result = self._attempt(theirs, rationed=True)
            if result.status in ("reproduced", "not-run") or result.refutes:
                return result
            why = "the repro does not fail in the reported way on the reported versions"
        except Unresolvable:
            why = "the reported versions could not be installed together"
        except TooManyBuilds as reason:
            why = str(reason)
        return _substituted(self._attempt(ours), why)

    def _attempt(self, request: EnvironmentRequest | None, rationed: bool = False) -> Result:
        """A GPU that does not work is no evidence against a repro or a fix."""
        executor = self._executor(request, rationed)
        result = self._judged(executor, request)
        failed = [fix.output for fix in result.fixes.values() if fix.status == "failed"]
        failed += [result.output] if result.status == "not-reproduced" else []
        if not (failed and executor.job.gpus and "torch" in self.repro.packages):
            return result
        if not (ability := try_executor(executor)).works:
            raise UnusableGpu(f"torch could not use the runner's GPU: {ability.detail}")
        if any(map(_FORKED_TOO_LATE.search, failed)):  # One of the script's imports starts CUDA.
            return self._judged(replace(executor, job=replace(executor.job, fresh=True)), request)
        return result

    def _judged(self, executor: Executor, request: EnvironmentRequest | None) -> Result:
        original = self.entry.scripts[self.repro.script]
        changes: list[Change] = [self.entry.fixes[number] for number in self.plan.fixes]
        changes += [self.entry.traps[number] for number in self.plan.traps]
        # Edits share the unchanged repro's environment, and so its one import of the libraries.
        local = [change for change in changes if not change.requirements]
        unchanged, *runs = executor.run([("Running the repro unchanged", original), *map(self._arm, local)])
        status, detail = judge_repro(self.entry, original, unchanged, executor.versions)
        result = Result(
            entry=self.entry.id,
            status=status,
            detail=detail,
            output=tail(unchanged),
            versions={name: executor.versions[name] for name in self.repro.packages},
            substitutions=self._substitutions(executor.versions),
            on_reported_versions=self._on_reported_versions(executor.versions),
            device=unchanged.device or next((run.device for run in runs if run.device), None),
            isolation=unchanged.isolation,
            date=min(run.date for run in (unchanged, *runs)),
            cached=any(run.cached for run in (unchanged, *runs)),
        )
        if status != "reproduced":
            return result

        def run_of(change: Change) -> tuple[Run, tuple[str, ...]]:
            return (runs[local.index(change)], ()) if change in local else self._run_moved(change, request, executor)

        return result.model_copy(update={"fixes": self._fixes(run_of), "traps": self._traps(run_of)})

    def _fixes(self, run_of: "_RunOf") -> dict[int, FixOutcome]:
        outcomes = {}
        for number in self.plan.fixes:
            try:
                outcomes[number] = judge_fix(*run_of(self.entry.fixes[number]))
            except NotRun as reason:
                outcomes[number] = FixOutcome(status="not-run", detail=str(reason))
        return outcomes

    def _traps(self, run_of: "_RunOf") -> dict[int, TrapOutcome]:
        outcomes = {}
        for number in self.plan.traps:
            trap = self.entry.traps[number]
            try:
                outcomes[number] = judge_trap(trap, run_of(trap)[0])
            except NotRun as reason:
                outcomes[number] = TrapOutcome(status="not-run", detail=str(reason))
        return outcomes

    def _run_moved(
        self, change: Change, request: EnvironmentRequest | None, failing: Executor
    ) -> tuple[Run, tuple[str, ...]]:
        """Run a change of requirements in an environment of its own, and say which packages it moved."""
        if request is None:
            raise NotRun("It changes packages, and nothing is written to an environment given with --python.")
        executor = self._executor(with_requirements(request, failing.versions, change.requirements, self.settings))
        executor = replace(executor, job=replace(executor.job, fresh=failing.job.fresh))
        moved = tuple(
            f"{name} {failing.versions.get(name, 'absent')} → {version}"
            for name, version in executor.versions.items()
            if failing.versions.get(name) != version
        )
        return executor.run([self._arm(change)])[0], moved

    def _arm(self, change: Change) -> tuple[str, str]:
        try:
            return f"Trying: {change.title}", edits.apply(self.entry.scripts[self.repro.script], change.edits)
        except ValueError:
            raise NotRun("The plan names a fix or a trap of another repro.") from None

    def _executor(self, request: EnvironmentRequest | None, rationed: bool = False) -> Executor:
        job = Job(
            original=self.entry.scripts[self.repro.script],
            fresh=self.repro.fresh,
            env={**self._old_torch_defaults(request), **self.repro.env},
            shm_mb=self.repro.shm_mb,
            gpus=gpus_for(self.repro, self.plan.device, self.available_gpus),
        )
        if request:
            cuda_build = bool(self.available_gpus) and self.plan.device != "cpu"
            stack = resolve_stack(request, cuda_build, self.settings)
            # A probe has no versions of its own: the report's missing name chooses them all.
            return Executor(job, stack, self.settings, self.observer, rationed or self.plan.probe is not None)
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

    def _substitutions(self, versions: Mapping[str, str]) -> tuple[str, ...]:
        return tuple(
            f"{name} {versions[name]} in place of {reported}"
            for name, reported in self.plan.reported.items()
            if name in versions and not same_release(versions[name], reported)
        )

    def _on_reported_versions(self, versions: Mapping[str, str]) -> bool:
        """Every package that the repro pins or restricts was at the reporter's release."""
        deciding = [name for name, package in self.repro.packages.items() if package.default or package.range]
        reported = self.plan.reported
        return bool(deciding) and all(
            name in reported and same_release(versions[name], reported[name]) for name in deciding
        )


_RunOf = Callable[[Change], tuple[Run, tuple[str, ...]]]

"""Carrying out a plan on this machine: on which device, and on which releases."""

import re
from collections.abc import Callable
from dataclasses import replace

from triage.errors import TriageError, refusal
from triage.kb.fill import filled
from triage.kb.load import KnowledgeBase
from triage.kb.schema import Entry, Repro
from triage.redaction import redact
from triage.settings import Settings
from triage.verify.api_repro import probe_entry
from triage.verify.envs.cache import TooManyBuilds
from triage.verify.envs.choose import EnvironmentRequest, as_reported, choose, current
from triage.verify.envs.uv import NoIndex, Unresolvable
from triage.verify.executors import Executors
from triage.verify.gpus import gpus_for, load_uvm, visible_gpus
from triage.verify.observer import SILENT, Observer
from triage.verify.plan import Plan
from triage.verify.result import NoGpu, NotRun, Result, UnusableGpu
from triage.verify.sandbox.bubblewrap import limits_sizes
from triage.verify.selftest import try_executor
from triage.verify.trial import Trial

_FORKED_TOO_LATE = re.compile(r"re-initialize CUDA in forked|CUDA.*initialization (error|failed)")


def run_plan(plan: Plan, kb: KnowledgeBase, settings: Settings, observer: Observer = SILENT) -> Result:
    """Whatever keeps the repro from running is a `not-run` result with the reason."""
    try:
        entry, repro = _own_copy(plan, kb, settings)
        if repro.shm_mb < Repro.model_fields["shm_mb"].default and not limits_sizes():
            raise NotRun("This repro needs a small /dev/shm, which takes bubblewrap 0.7.0 or later, without setuid.")
        gpus = gpus_for(repro, plan.device, () if repro.device == "cpu" else visible_gpus())
        return _on_a_working_device(Executors(plan, entry, repro, settings, observer, gpus))
    except NotRun as reason:
        return Result(entry=plan.entry, status="not-run", detail=str(reason), no_gpu=isinstance(reason, NoGpu))
    except OSError as error:
        return Result(entry=plan.entry, status="not-run", detail=f"The runner's system refused: {refusal(error)}.")


def _own_copy(plan: Plan, kb: KnowledgeBase, settings: Settings) -> tuple[Entry, Repro]:
    """The code that runs comes from this runner's knowledge base, never from the plan."""
    try:
        entry = probe_entry(plan.entry, plan.probe, settings.cache_dir) if plan.probe else kb.entry(plan.entry)
        entry = filled(entry, plan.script, plan.values, settings.cache_dir)
    except TriageError as error:
        raise NotRun(f"The runner cannot load the entry: {error}") from None
    repro = entry.repro(plan.script)
    in_range = all(number < len(entry.fixes) for number in plan.fixes) and all(
        number < len(entry.traps) for number in plan.traps
    )
    if entry.hash != plan.hash or repro is None or not in_range:
        raise NotRun(f"The runner has another version of the entry {plan.entry}.")
    return entry, repro


def _on_a_working_device(executors: Executors) -> Result:
    try:
        if executors.gpus:
            load_uvm()
        return _on_the_best_releases(executors)
    except UnusableGpu as reason:
        if "cuda" in (executors.plan.device, executors.repro.device):
            raise
        why = f"the CPU in place of the GPU ({redact(str(reason)).rstrip('.')})"
    return _substituted(_on_the_best_releases(replace(executors, gpus=())), why)


def _on_the_best_releases(executors: Executors) -> Result:
    """The reporter's releases, then the nearest that the repro supports; or current ones. Last, the entry's own."""
    plan, repro, settings = executors.plan, executors.repro, executors.settings
    if settings.python:
        return _attempt(executors, None)
    executors.observer.progress("Choosing versions")
    reported = bool({*plan.reported} - {"torch"})
    choices: list[Callable[[], EnvironmentRequest | None]] = []
    if reported:
        choices = [lambda: as_reported(repro, plan.reported, settings), lambda: choose(repro, plan.reported, settings)]
    elif plan.current:
        choices = [lambda: current(repro, settings)]
    theirs = "the reported versions" if reported else "current releases"
    ours, tried, why = choose(repro, {}, settings), [], ""
    for choice in choices:
        try:
            request = choice()
            if request == ours:
                break
            if request is None:
                why = "the entry's own releases, since its repro is for older ones than the current"
            elif request not in tried:
                tried.append(request)
                result = _attempt(executors, request, rationed=reported)
                if not (shortfall := _shortfall(result, plan, reported)):
                    return _substituted(result, why)
                why = why or f"other releases, since {shortfall} on {theirs}"
        except Unresolvable:
            why = why or f"other releases, since {theirs} could not be installed together"
        except NoIndex:
            why = why or f"other releases, since {theirs} could not be downloaded"
        except TooManyBuilds as reason:
            why = str(reason)
    return _substituted(_attempt(executors, ours), why)


def _shortfall(result: Result, plan: Plan, reported: bool) -> str | None:
    """Why a result is not the last word. A fix that fails on the reporter's own releases stays failed."""
    if result.status == "not-run" or plan.refuted_by(result):
        return None
    if result.status != "reproduced":
        return "the bug is absent" if result.status == "passed" else "the repro fails in another way"
    all_failed = result.fixes and all(fix.status == "failed" for fix in result.fixes.values())
    return "no fix passes" if all_failed and not reported else None


def _attempt(executors: Executors, request: EnvironmentRequest | None, rationed: bool = False) -> Result:
    """A GPU that does not work is no evidence against a repro or a fix."""
    executor = executors.of(request, rationed)
    result = Trial(executors, request, executor).result()
    failed = [fix.output for fix in result.fixes.values() if fix.status == "failed" and fix.output]
    failed += [result.output] if result.status == "not-reproduced" else []
    if not (failed and executors.gpus and "torch" in executors.repro.packages):
        return result
    if not (ability := try_executor(executor)).works:
        raise UnusableGpu(f"torch could not use the runner's GPU: {ability.detail}")
    if any(map(_FORKED_TOO_LATE.search, failed)):  # One of the script's imports starts CUDA.
        executors = replace(executors, fresh=True)
        return Trial(executors, request, executors.of(request, rationed)).result()
    return result


def _substituted(result: Result, what: str) -> Result:
    return result.model_copy(update={"substitutions": (*result.substitutions, what)}) if what else result

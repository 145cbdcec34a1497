"""Where plans are carried out."""

import os
import time
from collections.abc import Iterator, Sequence

from triage import logs
from triage.errors import TriageError
from triage.kb.load import KnowledgeBase
from triage.settings import Settings
from triage.verify.observer import SILENT, Observer
from triage.verify.plan import Plan
from triage.verify.result import Result

_MOST_CANDIDATES = 3


def run_plans(
    plans: Sequence[Plan], kb: KnowledgeBase, settings: Settings, observer: Observer = SILENT, jobs: int = 1
) -> Iterator[Result]:
    """One result per plan, in order. On a cluster, an answer's candidates always run side by side."""
    if settings.runner != "local":
        if settings.python:
            raise TriageError("--python names an environment on this machine, so it can't go with a Ray runner")
        jobs = max(jobs, _MOST_CANDIDATES)
    if jobs == 1 or len(plans) < 2:
        yield from (_run(plan, kb, settings, observer) for plan in plans)
        return
    from multiprocessing.pool import ThreadPool

    # This pool's threads do not outlive the process, so Ctrl-C need not wait for a repro.
    with ThreadPool(jobs) as pool:
        yield from pool.imap(lambda plan: _run(plan, kb, settings, observer), plans)


def _run(plan: Plan, kb: KnowledgeBase, settings: Settings, observer: Observer) -> Result:
    started = time.monotonic()
    if settings.runner != "local":
        from triage.verify.ray.client import run_on_cluster

        result = run_on_cluster(plan, kb, settings, observer)
    elif os.name == "posix":
        from triage.verify.local import run_plan

        result = run_plan(plan, kb, settings, observer)
    else:
        result = Result(entry=plan.entry, status="not-run", detail="On Windows, repros need WSL or a Ray runner.")
    seconds = round(time.monotonic() - started, 2)
    logs.event("ran", **result.model_dump(include={"entry", "status", "detail", "device", "cached"}), seconds=seconds)
    return result

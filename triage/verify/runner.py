"""Where plans are carried out."""

from collections.abc import Iterator, Sequence
from multiprocessing.pool import ThreadPool

from triage.kb.load import KnowledgeBase
from triage.settings import Settings
from triage.verify.local import run_plan
from triage.verify.observer import SILENT, Observer
from triage.verify.plan import Plan
from triage.verify.result import Result


def run_plans(
    plans: Sequence[Plan], kb: KnowledgeBase, settings: Settings, observer: Observer = SILENT, jobs: int = 1
) -> Iterator[Result]:
    """One result per plan, in order."""
    if jobs == 1 or len(plans) < 2:
        yield from (run_plan(plan, kb, settings, observer) for plan in plans)
        return
    # This pool's threads do not outlive the process, so Ctrl-C need not wait for a repro.
    with ThreadPool(jobs) as pool:
        yield from pool.imap(lambda plan: run_plan(plan, kb, settings, observer), plans)

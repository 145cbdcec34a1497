"""Throughput on a Ray cluster on loopback with one and two workers: `python -m benchmarks.cluster`."""

import sys
import time

from tests.cluster.nodes import Cluster
from triage.kb.load import KnowledgeBase
from triage.settings import load_settings
from triage.verify.plan import Plan, whole_plans
from triage.verify.runner import run_plans

ENTRIES = ("pad-token-missing", "pad-id-missing-in-config", "collator-labels-not-padded")


def throughput(name: str, plans: list[Plan], kb: KnowledgeBase, **settings: object) -> None:
    chosen = load_settings(**settings)
    for _ in range(2):  # The first round builds environments and starts Ray's worker processes.
        started = time.perf_counter()
        results = list(run_plans(plans, kb, chosen, jobs=1 if chosen.runner == "local" else len(plans)))
        seconds = time.perf_counter() - started
    if any(result.status != "reproduced" for result in results):
        sys.exit(f"Not every plan ran: {[result.detail for result in results]}")
    print(f"{name:26} {len(plans) * 60 / seconds:7.1f} plans a minute, {seconds / len(plans):.2f} s each")


def main() -> None:
    kb = KnowledgeBase()
    plans = [plan for entry_id in ENTRIES for plan in whole_plans(kb.entry(entry_id), "cpu")][:4]
    throughput("local", plans, kb, fresh=True)
    with Cluster() as cluster:
        for name in ("one worker", "two workers"):
            cluster.add_worker()
            throughput(name, plans, kb, fresh=True, runner=cluster.address)
        throughput("two workers, results cached", plans, kb, runner=cluster.address)


if __name__ == "__main__":
    main()

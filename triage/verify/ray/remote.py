"""What runs on a Ray cluster. It is sent there by value, so it imports neither triage nor Ray at the top."""

import asyncio
import os
import time
from typing import Any

# How long an autoscaler gets to bring up a node of a kind that the cluster has none of.
_NO_NODE_SECONDS = 60
_POLL_SECONDS = 1

Reply = dict[str, str]


def work(plan_json: str, version: str, fresh: bool, gpus: int) -> Reply:
    """Run one plan with this worker's own settings, entries and caches."""
    try:
        from triage.version import VERSION
    except ImportError:
        return {"not_run": "The Ray worker does not have triage installed."}
    if version != VERSION:
        return {"not_run": f"The Ray worker has triage {VERSION}, and this is {version}."}

    from triage.kb.load import KnowledgeBase
    from triage.settings import load_settings
    from triage.verify.local import run_plan
    from triage.verify.plan import Plan

    plan = Plan.model_validate_json(plan_json)
    if not gpus:
        # Ray sets this variable for a task that reserves GPUs, but hides nothing from one that does not.
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
    settings = load_settings(fresh=fresh, runner="local")
    return {"result": run_plan(plan, KnowledgeBase(settings.kb), settings).model_dump_json()}


class Dispatcher:
    """One per cluster and release, so that identical plans in flight run once whoever sent them."""

    def __init__(self) -> None:
        self._in_flight: dict[str, asyncio.Task[Reply]] = {}

    async def submit(self, job: dict[str, Any]) -> Reply:
        key = job["key"]
        if key not in self._in_flight:
            self._in_flight[key] = asyncio.create_task(_dispatch(job))
            self._in_flight[key].add_done_callback(lambda _: self._in_flight.pop(key))
        return await asyncio.shield(self._in_flight[key])


async def _dispatch(job: dict[str, Any]) -> Reply:
    import ray

    gpus = 0 if job["gpus_optional"] and not _has_node(job["gpus"]) else job["gpus"]
    task = ray.remote(work).options(num_cpus=1, num_gpus=gpus, max_retries=1)
    reference = task.remote(job["plan"], job["version"], job["fresh"], gpus)
    reply = asyncio.wrap_future(reference.future())
    started = node_seen = time.monotonic()
    while not (await asyncio.wait([reply], timeout=_POLL_SECONDS))[0]:
        now, suitable = time.monotonic(), _has_node(gpus)
        node_seen = now if suitable else node_seen
        if now - started > job["deadline"] or now - node_seen > _NO_NODE_SECONDS:
            # Without force it is an interrupt, which a worker started in the background ignores.
            ray.cancel(reference, force=True)
            reply.add_done_callback(asyncio.Future.exception)
            if suitable:
                return {"not_run": f"The Ray cluster did not finish it within {job['deadline']:g} s."}
            if gpus:
                return {"not_run": f"The Ray cluster has no node with enough GPUs ({gpus}).", "no_gpu": "yes"}
            return {"not_run": "The Ray cluster has no node that offers a CPU."}
    try:
        return dict(reply.result())
    except ray.exceptions.RayTaskError as error:
        return {"not_run": f"The Ray worker failed: {error.cause}"}
    except ray.exceptions.RayError:
        return {"not_run": "The Ray worker died, and so did the one that tried again."}


def _has_node(gpus: int) -> bool:
    import ray

    offers = (node["Resources"] for node in ray.nodes() if node["Alive"])
    return any(offer.get("CPU", 0) >= 1 and offer.get("GPU", 0) >= gpus for offer in offers)

"""Sending a plan to an existing Ray cluster."""

import logging
import os
import socket
import threading
from concurrent.futures import Future
from typing import Any
from urllib.parse import urlsplit

from triage.errors import TriageError
from triage.files import digest
from triage.kb.load import KnowledgeBase
from triage.settings import Settings
from triage.verify.observer import Observer
from triage.verify.plan import Plan
from triage.verify.ray import remote
from triage.verify.result import NotRun, Result
from triage.version import VERSION

_CLIENT_PORT = 10001
_CONNECT_SECONDS = 5
_CONNECT_ATTEMPTS = 3
# The dispatcher enforces the deadline and says why. This much later, it is taken to be gone.
_GRACE_SECONDS = 30

_lock = threading.Lock()
_dispatchers: dict[str, Any] = {}


def run_on_cluster(plan: Plan, kb: KnowledgeBase, settings: Settings, observer: Observer) -> Result:
    repro = kb.entry(plan.entry).repro(plan.script) if plan.entry in kb.folders else None
    device = repro.device if repro else "cpu"
    gpus = repro.gpus if repro and device != "cpu" and plan.device != "cpu" else 0
    job = {
        "key": digest(plan.model_dump(), settings.fresh),
        "plan": plan.model_dump_json(),
        "version": VERSION,
        "fresh": settings.fresh,
        "gpus": gpus,
        "gpus_optional": device == "either" and plan.device == "auto",
        "deadline": settings.runner_deadline,
    }
    observer.progress(f"Running {plan.entry} on {settings.runner}")
    # Ray's client can block without a time limit while it connects or reconnects, so it gets a thread to block.
    reply: Future[dict[str, str]] = Future()
    threading.Thread(target=_ask, args=(settings.runner, job, reply), daemon=True).start()
    try:
        answer = reply.result(settings.runner_deadline + _GRACE_SECONDS)
    except TimeoutError:
        answer = {"not_run": f"The Ray cluster did not answer within {settings.runner_deadline:g} s."}
    if "result" in answer:
        return Result.model_validate_json(answer["result"])
    return Result(entry=plan.entry, status="not-run", detail=answer["not_run"], no_gpu="no_gpu" in answer)


def _ask(address: str, job: dict[str, Any], reply: "Future[dict[str, str]]") -> None:
    try:
        dispatcher = _dispatcher(address)
        import ray

        reply.set_result(ray.get(dispatcher.submit.remote(job)))
    except NotRun as reason:
        reply.set_result({"not_run": str(reason)})
    except TriageError as error:
        reply.set_exception(error)
    except Exception as error:  # Ray's client raises its own, gRPC's and plain exceptions alike.
        _dispatchers.clear()
        first_line = (str(error).strip().splitlines() or [type(error).__name__])[0][:200]
        reply.set_result({"not_run": f"The Ray cluster failed: {first_line}"})


def _dispatcher(address: str) -> Any:
    """Connects once per process, and again after a failure."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        import ray
    except ImportError:
        raise TriageError("a Ray runner needs the `ray` extra: pip install '.[ray]'") from None
    parts = urlsplit(address)
    host, port = parts.hostname or "", parts.port or _CLIENT_PORT
    try:
        socket.create_connection((host, port), _CONNECT_SECONDS).close()
    except OSError as error:
        _dispatchers.clear()
        raise NotRun(f"The Ray cluster is out of reach ({error.strerror or error}).") from None
    with _lock:
        if address not in _dispatchers:
            _dispatchers.clear()
            _connect(f"ray://{host}:{port}")
            # Sent by value, so that a node without triage, or with another release, can say so.
            ray.cloudpickle.register_pickle_by_value(remote)
            options = {"name": f"dispatcher-{VERSION}", "get_if_exists": True, "lifetime": "detached"}
            on_the_head = {"num_cpus": 0, "resources": {"node:__internal_head__": 0.001}, "max_restarts": -1}
            _dispatchers[address] = ray.remote(remote.Dispatcher).options(**options, **on_the_head).remote()
        return _dispatchers[address]


def _connect(address: str) -> None:
    """The head starts a server for each client, and now and then that start fails."""
    import ray

    for attempts_left in reversed(range(_CONNECT_ATTEMPTS)):
        ray.shutdown()
        try:
            ray.init(address, namespace="triage", log_to_driver=False, logging_level=logging.ERROR)
            return
        except ConnectionAbortedError:
            if not attempts_left:
                raise

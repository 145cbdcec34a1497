"""Sharing a long list of files among forked processes."""

import sys
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

_FEWEST_EACH = 40
"""Each process reads the index for itself, which costs about as much as checking this many files."""
_T = TypeVar("_T")
_job: list[Callable[[Sequence[str]], Any]] = []


def shared_out(job: Callable[[Sequence[str]], _T], paths: Sequence[str], processes: int) -> list[_T]:
    processes = min(processes, len(paths) // _FEWEST_EACH)
    if processes < 2 or sys.platform != "linux":
        return [job(paths)]
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    _job[:] = [job]  # A closure can't be sent to a process, but a fork inherits it.
    parts = [paths[start : start + 8] for start in range(0, len(paths), 8)]
    try:
        pool = ProcessPoolExecutor(processes, get_context("fork"))
    except (OSError, NotImplementedError):  # Some containers have no shared memory for its locks.
        return [job(paths)]
    try:
        return list(pool.map(_run, parts))
    finally:
        pool.shutdown(cancel_futures=True)
        _job.clear()


def _run(part: Sequence[str]) -> Any:
    return _job[0](part)

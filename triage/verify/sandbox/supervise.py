"""Starting the harness, collecting its arms, and stopping it with all its children when it passes a limit."""

import contextlib
import datetime
import json
import os
import select
import signal
import subprocess
import tempfile
import time
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path
from typing import Any

import psutil

from triage.kb.load import tiny_source
from triage.redaction import printable, redact
from triage.verify.envs.bytecode import compile_used
from triage.verify.envs.environments import Environment
from triage.verify.result import NotRun
from triage.verify.runs import ReproJob, Run
from triage.verify.sandbox.bubblewrap import bubblewrap_problem
from triage.verify.sandbox.command import confined, on_macos

MOST_PROCESSES = 64
MOST_MEMORY = 8 << 30
_CPU_ADDRESS_SPACE = 16 << 30
_IMPORT_SECONDS = 300
_POLL_SECONDS = 0.1


def execute(job: ReproJob, scripts: Sequence[str], environment: Environment, timeout: float) -> Iterator[Run]:
    """One run per script, in order, each as soon as it ends."""
    uncompiled: set[str] = set()
    preload = not job.fresh
    waiting = list(scripts)
    while waiting:
        with contextlib.closing(_harness(job, waiting[:], preload, environment, timeout)) as outcomes:
            for outcome in outcomes:
                if outcome.get("preload_failed"):
                    preload = False
                    break
                waiting.pop(0)
                uncompiled.update(outcome.get("uncompiled", ()))
                yield Run(
                    stage=outcome["stage"],
                    output=redact(printable(outcome["output"])),
                    stopped=outcome["stopped"],
                    device=outcome.get("device"),
                    isolation="process" if bubblewrap_problem() else "bubblewrap",
                    date=datetime.datetime.now(datetime.UTC).date(),
                )
    compile_used(environment.python, environment.owned, uncompiled)


def _harness(
    job: ReproJob, scripts: Sequence[str], preload: bool, environment: Environment, timeout: float
) -> Generator[dict[str, Any], None, None]:
    """Ends early, after an outcome that says why, when the whole sandbox has to be stopped."""
    request = {
        "original": job.original,
        "arms": scripts,
        "tiny": tiny_source(),
        "preload": preload,
        "timeout": timeout,
        "hide_mps": on_macos(),
        "address_space": None if job.gpus else _CPU_ADDRESS_SPACE,
    }
    with tempfile.TemporaryDirectory(prefix="triage-") as scratch, tempfile.TemporaryFile() as errors:
        command, variables = confined(environment, Path(scratch), job.gpus, job.env, job.shm_mb)
        pipe = subprocess.PIPE
        with subprocess.Popen(
            command,
            env=variables,
            cwd=scratch,
            stdin=pipe,
            stdout=pipe,
            stderr=errors,
            start_new_session=True,
            bufsize=0,
        ) as process:
            assert process.stdin and process.stdout
            family = _Family(process.pid)
            try:
                with contextlib.suppress(BrokenPipeError):
                    process.stdin.write(json.dumps(request).encode() + b"\n")
                lines = _lines(process.stdout.fileno(), family, timeout + _IMPORT_SECONDS)
                for _ in scripts:
                    yield json.loads(next(lines))
            except _OverLimit as limit:
                yield {"stage": "script", "output": "", "stopped": str(limit)}
            except StopIteration:
                errors.seek(0)
                last_words = redact(printable(errors.read()[-300:].decode(errors="replace"))).strip()
                raise NotRun(f"The sandbox ended before the repro did: {last_words or 'it was killed'}") from None
            finally:
                family.kill()


class _OverLimit(Exception):
    pass


class _Family:
    """A process and every descendant that has been seen, since an orphan can no longer be found by its parent."""

    def __init__(self, pid: int) -> None:
        self._root = psutil.Process(pid)
        self._members = {self._root}

    def enforce_limits(self) -> None:
        self._refresh()
        if len(self._members) > MOST_PROCESSES:
            raise _OverLimit(f"started more than {MOST_PROCESSES} processes")
        if sum(map(_resident, self._members)) > MOST_MEMORY:
            raise _OverLimit(f"used more than {MOST_MEMORY >> 30} GB of memory")

    def kill(self) -> None:
        self._refresh()
        for member in self._members:
            with contextlib.suppress(psutil.Error, OSError):
                if os.getpgid(member.pid) == member.pid:
                    os.killpg(member.pid, signal.SIGKILL)
                member.kill()

    def _refresh(self) -> None:
        with contextlib.suppress(psutil.Error):
            self._members.update(self._root.children(recursive=True))
        self._members = {member for member in self._members if member.is_running()}


def _resident(process: psutil.Process) -> int:
    try:
        return int(process.memory_info().rss)
    except psutil.Error:
        return 0


def _lines(descriptor: int, family: _Family, patience: float) -> Iterator[bytes]:
    pending = b""
    deadline = time.monotonic() + patience
    while True:
        if select.select([descriptor], [], [], _POLL_SECONDS)[0]:
            chunk = os.read(descriptor, 1 << 20)
            if not chunk:
                return
            *complete, pending = (pending + chunk).split(b"\n")
            yield from complete
            deadline = time.monotonic() + patience
        elif time.monotonic() > deadline:
            raise _OverLimit(f"did not respond for {patience:g} s")
        else:
            family.enforce_limits()

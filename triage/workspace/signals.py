"""Making each signal reach the job exactly once.

The job stays in triage's process group, so that the terminal and job control treat it as they would have. A signal
that is sent to the group, or to every process of a Slurm step, reaches it directly. One that is sent to triage alone
has to be passed on. A signal does not say which kind it is, so a third process in the group, the witness, reports
those that it gets, and triage passes on the rest.
"""

import contextlib
import os
import select
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any, Self

PASSED_ON = (
    *(signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM),
    *(signal.SIGUSR1, signal.SIGUSR2, signal.SIGALRM, signal.SIGXCPU),
)
# How much later, and how much sooner, the witness may hear of a signal than triage does.
_LATER_SECONDS = 0.25
_SOONER_SECONDS = 5

# It starts with the signals blocked, so none is lost. If triage is killed outright, it kills the job too.
_WITNESS = f"""
import os, signal
numbers = {[int(number) for number in PASSED_ON]}
for number in numbers:
    signal.signal(number, lambda number, _: os.write(1, bytes([number])))
signal.pthread_sigmask(signal.SIG_UNBLOCK, numbers)
job = b""
while byte := os.read(0, 1):
    if byte == b"?":
        os.write(1, bytes(1))
    else:
        job += byte
if job:
    os.kill(int(job), signal.SIGKILL)
"""


class Signals:
    def __init__(self, command: Sequence[str], resize: Callable[[], bool]) -> None:
        self.received: set[int] = set()
        self._resize = resize
        self._previous: dict[int, Any] = {}
        self._witnessed: list[tuple[int, float]] = []
        self._heard, self._hear = os.pipe()
        self._thread: threading.Thread | None = None
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, PASSED_ON)
        try:
            # With the job's arguments as its own, `pkill -f` matches the witness whenever it matches the job.
            arguments = [os.path.realpath(sys.executable), "-ISc", _WITNESS, *command]
            pipe = subprocess.PIPE
            self._witness = subprocess.Popen(arguments, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, bufsize=0)
            # The job inherits a signal that is ignored, as under nohup, so that one is caught only once it has started.
            self._catch([number for number in PASSED_ON if signal.getsignal(number) != signal.SIG_IGN])
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        os.write(self._hear, bytes(1))
        self._witness.kill()
        if self._thread:
            self._thread.join()
        self._witness.communicate()
        for number, handler in self._previous.items():
            signal.signal(number, handler)
        os.close(self._heard)
        os.close(self._hear)

    def pass_to(self, job: int) -> None:
        self._catch([*PASSED_ON, signal.SIGWINCH])
        self._tell_witness(str(job).encode())
        self._thread = threading.Thread(target=self._serve, args=(job,), daemon=True)
        self._thread.start()

    def _catch(self, numbers: Sequence[int]) -> None:
        for number in numbers:
            self._previous.setdefault(number, signal.signal(number, self._note))

    def _note(self, number: int, _: object) -> None:
        self.received.add(number)
        os.write(self._hear, bytes([number]))

    def _serve(self, job: int) -> None:
        assert self._witness.stdout
        watched = [self._heard, self._witness.stdout.fileno()]
        while True:
            if self._heard not in select.select(watched, [], [])[0]:
                if self._listen() is None:
                    watched = [self._heard]
                continue
            number = os.read(self._heard, 1)[0]
            if not number:
                return
            with contextlib.suppress(ProcessLookupError, PermissionError):
                if number == signal.SIGWINCH:
                    if self._resize():  # The job may have asked for the size before it was copied.
                        os.killpg(os.getpgid(job), number)
                elif not self._was_witnessed(number) or os.getpgid(job) != os.getpgrp():
                    os.kill(job, number)

    def _was_witnessed(self, number: int) -> bool:
        """The witness answers only after it has reported its own signals, however busy the machine is."""
        earliest = time.monotonic() - _SOONER_SECONDS
        for pause in (0, _LATER_SECONDS):
            time.sleep(pause)
            self._tell_witness(b"?")
            while self._listen():
                pass
            self._witnessed = [(seen, when) for seen, when in self._witnessed if when >= earliest]
            for report in self._witnessed:
                if report[0] == number:
                    self._witnessed.remove(report)
                    return True
        return False

    def _listen(self) -> int | None:
        """A signal's number, 0 for an answer, or None if the witness has gone."""
        assert self._witness.stdout
        byte = self._witness.stdout.read(1)
        if byte and byte[0]:
            self._witnessed.append((byte[0], time.monotonic()))
        return byte[0] if byte else None

    def _tell_witness(self, message: bytes) -> None:
        assert self._witness.stdin
        with contextlib.suppress(OSError):
            self._witness.stdin.write(message)

"""A model on this machine. It lives in a process of its own, which can be stopped and which keeps torch out of ours."""

import contextlib
import json
import os
import queue
import subprocess
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from triage.llm.backend import Deadline, Identity, Messages, ModelFailed, Schema, TooLong

_WORKER = Path(__file__).with_name("worker.py")


class Local:
    def __init__(self, name: str, device: str, offline: bool) -> None:
        self.name, self.device, self.offline = name, device, offline
        self._worker: _Worker | None = None
        self._turn = threading.Lock()

    def identify(self, deadline: Deadline) -> Identity:
        with self._loaded(deadline) as worker:
            # A folder's path is nobody else's business.
            return Identity(Path(self.name).name if Path(self.name).is_dir() else self.name, worker.context)

    def complete(self, messages: Messages, most_tokens: int, deadline: Deadline, schema: Schema | None) -> str:
        with self._loaded(deadline) as worker:
            worker.send({"messages": messages, "most_tokens": most_tokens})
            try:
                reply = worker.receive(deadline)
            except BaseException:
                worker.stop()  # Or its late reply would be taken for the answer to the next question.
                raise
        if reply.get("too_long"):
            raise TooLong
        return str(reply["text"])

    def close(self) -> None:
        """Frees the model now. Otherwise its process ends with ours."""
        if self._worker:
            self._worker.stop()

    @contextlib.contextmanager
    def _loaded(self, deadline: Deadline) -> Iterator["_Worker"]:
        """A worker that is still loading at the deadline carries on, to be ready for a later report."""
        if not self._turn.acquire(timeout=deadline.left()):
            raise deadline.missed()
        try:
            if self._worker is None or self._worker.process.poll() is not None:
                self._worker = _Worker(self.name, self.device, self.offline)
            if not self._worker.ready:
                self._worker.context = self._worker.receive(deadline)["context"]
                self._worker.ready = True
            yield self._worker
        finally:
            self._turn.release()


class _Worker:
    def __init__(self, name: str, device: str, offline: bool) -> None:
        self.ready = False
        self.context: int | None = None
        self.process = subprocess.Popen(
            [sys.executable, "-P", str(_WORKER), name, device],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={"HF_HUB_DISABLE_TELEMETRY": "1", **os.environ, **({"HF_HUB_OFFLINE": "1"} if offline else {})},
        )
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(target=_forward, args=(self.process.stdout, self._lines), daemon=True).start()

    def send(self, question: object) -> None:
        assert self.process.stdin
        with contextlib.suppress(OSError):  # `receive` reports a worker that has died.
            self.process.stdin.write(json.dumps(question).encode() + b"\n")
            self.process.stdin.flush()

    def receive(self, deadline: Deadline) -> dict[str, Any]:
        try:
            line = self._lines.get(timeout=deadline.left())
        except queue.Empty:
            stage = "" if self.ready else ", while the model was still being fetched or loaded"
            raise ModelFailed(f"{deadline.missed()}{stage}") from None
        reply: dict[str, Any] = json.loads(line) if line.endswith(b"\n") else {"error": "the model's process died"}
        if "error" in reply:
            self.stop()
            raise ModelFailed(reply["error"])
        return reply

    def stop(self) -> None:
        with contextlib.suppress(OSError), self.process:
            self.process.kill()


def _forward(stream: Any, lines: "queue.SimpleQueue[bytes]") -> None:
    with contextlib.suppress(OSError, ValueError):
        for line in stream:
            lines.put(line)
    lines.put(b"")

"""The part that runs in the kernel, on Python 3.9 or later. It imports nothing of triage, which runs as a command."""

from __future__ import annotations

import atexit
import contextlib
import json
import shutil
import subprocess
import sys
import tempfile
import threading
import traceback
from collections.abc import Iterator, Sequence
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any

_POLL_SECONDS = 1
_PATIENCE = 120
_MOST_CELLS = 200


def load(command: Sequence[str], probe_file: str) -> None:
    """Running the line again replaces the earlier hooks."""
    shell = sys.modules["IPython"].get_ipython()
    earlier = getattr(shell, "_triage_watcher", None)
    watcher = shell._triage_watcher = Watcher(shell, command, _probe(probe_file))
    for event, name in (("pre_run_cell", "before"), ("post_run_cell", "after")):
        if earlier:
            shell.events.unregister(event, getattr(earlier, name))
        shell.events.register(event, getattr(watcher, name))
    print("triage will explain each cell that fails, and warn of training that fails silently.")


class Watcher:
    """IPython has shown the traceback before `after` is called, so no fault here can hide it."""

    def __init__(self, shell: Any, command: Sequence[str], probe: Any) -> None:
        self._shell, self._command, self._probe = shell, command, probe
        self._folder = Path(tempfile.mkdtemp(prefix="triage-"))
        atexit.register(shutil.rmtree, self._folder, ignore_errors=True)
        self._cells: list[dict[str, Any]] = []
        self._running: _Run | None = None

    def before(self, info: Any) -> None:
        with _reporting_faults():
            if self._running:
                self._running.ended.set()
            run = self._running = _Run(self._folder / f"{len(self._cells)}.jsonl")
            self._cells.append({"cell_type": "code", "source": info.raw_cell, "outputs": []})
            self._probe.start(str(run.facts))
            self._probe.rearm()
            threading.Thread(target=self._follow, args=(run,), daemon=True).start()

    def after(self, result: Any) -> None:
        run, self._running = self._running, None
        if run is None:
            return
        with _reporting_faults():
            run.ended.set()
            self._cells[-1]["execution_count"] = result.execution_count
            error = result.error_before_exec or result.error_in_exec
            if isinstance(error, Exception):
                self._probe.record(error)
                self._answer(run, error)
            else:
                self._probe.conclude()
                self._answer(run, None)
            run.facts.unlink(missing_ok=True)

    def _follow(self, run: _Run) -> None:
        """A long training cell should not have to end before its fault is shown."""
        with _reporting_faults():
            while not run.ended.wait(_POLL_SECONDS):
                self._answer(run, None)

    def _answer(self, run: _Run, error: Exception | None) -> None:
        with run.turn:
            shown, run.warnings = run.warnings, _warnings_in(run.facts)
            if error is None and run.warnings <= shown:
                return
            outputs = [self._error_output(error)] if error else []
            cells = [*self._cells[-_MOST_CELLS:-1], {**self._cells[-1], "outputs": outputs}]
            request = {"format": 1, "notebook": {"cells": cells}, "facts": str(run.facts), "shown": sorted(shown)}
            done = subprocess.run(
                self._command, input=json.dumps(request).encode(), capture_output=True, timeout=_PATIENCE, check=True
            )
            if bundle := json.loads(done.stdout):
                self._shell.display_pub.publish(bundle)

    def _error_output(self, error: Exception) -> dict[str, Any]:
        lines = getattr(self._shell, "_last_traceback", None) or []
        if not any(type(error).__name__ in line for line in lines):
            lines = ["".join(traceback.format_exception(type(error), error, error.__traceback__))]
        return {"output_type": "error", "ename": type(error).__name__, "evalue": "", "traceback": lines}


class _Run:
    """One execution of one cell."""

    def __init__(self, facts: Path) -> None:
        self.facts = facts
        self.warnings: set[str] = set()
        self.ended = threading.Event()
        self.turn = threading.Lock()


def _warnings_in(facts: Path) -> set[str]:
    lines = facts.read_bytes().split(b"\n")[:-1] if facts.exists() else []
    records = (json.loads(line) for line in lines if b'"warning"' in line)
    return {record["name"] for record in records if record["kind"] == "warning"}


def _probe(path: str) -> Any:
    if "_triage_probe" not in sys.modules:
        spec = spec_from_file_location("_triage_probe", path)
        assert spec and spec.loader
        sys.modules[spec.name] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules[spec.name])
    return sys.modules["_triage_probe"]


@contextlib.contextmanager
def _reporting_faults() -> Iterator[None]:
    try:
        yield
    except Exception as fault:
        printed = (getattr(fault, "stderr", None) or b"").decode(errors="replace").strip().rpartition("\n")[2]
        print(f"triage could not explain this cell: {printed or type(fault).__name__}", file=sys.stderr)

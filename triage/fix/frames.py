"""Tying what a rehearsal printed and recorded to the project's files.

Paths become relative to the project. A notebook's cells are written out as one script beside it in the copy, and its
frames point there, so that explainers read a notebook as they read any script.
"""

import contextlib
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from triage.files import read_source
from triage.report import Report
from triage.rewrite.documents import Document
from triage.rewrite.modules import Module
from triage.workspace import Workspace
from triage.workspace.job import Job
from triage.workspace.observed import Observed, ObservedCrash, SeenFrame

_SCRIPT = ".cells.py"
_FRAME = re.compile(r'File "([^"\n]+)", line (\d+)')
_TRAINING = ("forward", "training_step", "compute_loss", "backward", "train", "fit")


def source_path(path: str) -> str:
    """The project's file for a path of a rehearsal. Lines count in its `Document.text`."""
    return path.removesuffix(_SCRIPT)


class Places:
    def __init__(self, seen_at: Path, copy: Path, job: Job) -> None:
        self.prefix, self.copy, self.job = f"{seen_at}/", copy, job
        self.observed = job.workspace.observed or Observed()

    def resolved(self) -> tuple[Report, Workspace]:
        observed = replace(
            self.observed,
            crashes=tuple(map(self._crash, self.observed.crashes)),
            warnings=tuple(replace(item, **self._place(item.path, item.line)) for item in self.observed.warnings),
            other=tuple(map(self._record, self.observed.other)),
        )
        return self._report(), replace(self.job.workspace, root=self.copy, observed=observed)

    def _report(self) -> Report:
        """A job that exits with 0 has failed all the same if a notebook's cell did, or its last Python process."""
        in_cells = [record["text"] for record in self.observed.records("cell-error")]
        if not (self.job.status or in_cells or self._has_hidden_crash()):
            return Report(None)
        text = in_cells[0] if in_cells else self.job.output.decode(errors="replace")
        text = _FRAME.sub(lambda at: 'File "{path}", line {line}'.format(**self._place(at[1], int(at[2]))), text)
        return replace(self.job, output=text.replace(self.prefix, "").encode()).report()

    def _has_hidden_crash(self) -> bool:
        """As in a shell script without `set -e`, or under an `except` that only prints."""
        own = [crash for crash in self.observed.crashes if crash.own_frame and crash.own_frame.path != "<string>"]
        has_trained = bool(self.observed.records("step"))
        return any(
            not crash.caught or (not has_trained and any(frame.function in _TRAINING for frame in crash.frames))
            for crash in own
        )

    def _place(self, path: str, line: int | None) -> dict[str, Any]:
        if path in self._cells and line:
            script, first = self._cells[path]
            return {"path": script, "line": first + line - 1}
        return {"path": path.removeprefix(self.prefix), "line": line}

    def _record(self, record: Mapping[str, Any]) -> Mapping[str, Any]:
        return {**record, **self._place(record["path"], record.get("line"))} if "path" in record else record

    def _crash(self, crash: ObservedCrash) -> ObservedCrash:
        errors = (replace(error, frames=tuple(map(self._frame, error.frames))) for error in crash.errors)
        return replace(crash, errors=tuple(errors))

    def _frame(self, frame: SeenFrame) -> SeenFrame:
        moved = replace(frame, **self._place(frame.path, frame.line))
        if frame.span and (shift := (moved.line or 0) - (frame.line or 0)):
            return replace(moved, span=(frame.span[0] + shift, frame.span[1] + shift, *frame.span[2:]))
        return moved

    @cached_property
    def _cells(self) -> dict[str, tuple[str, int]]:
        """For each file name that a kernel gave a cell, the script that holds it and its first line there."""
        ran = self.observed.records("cell")
        read = (record["path"].removeprefix(self.prefix) for record in self.observed.records("read"))
        found: dict[str, tuple[str, int]] = {}
        for path in dict.fromkeys(path for path in read if path.endswith(".ipynb") and ran):
            with contextlib.suppress(Exception):
                document = Document(path, read_source(self.copy / path))
                (self.copy / f"{path}{_SCRIPT}").write_text(Module(document).code)
                starts = {
                    cell.source.strip(): _first_line(document, cell.start, cell.source) for cell in document.cells
                }
                known = (record for record in ran if record["source"].strip() in starts)
                found = {item["path"]: (f"{path}{_SCRIPT}", starts[item["source"].strip()]) for item in known} | found
        return found


def _first_line(document: Document, start: int, source: str) -> int:
    """IPython drops a cell's leading blank lines."""
    return document.text.count("\n", 0, start + len(source) - len(source.lstrip())) + 1

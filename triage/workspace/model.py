"""The folder that a job ran in, the interpreter that ran it, and the real files behind its frames."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from triage.errors import TriageError
from triage.files import read_source
from triage.workspace.interpreter import active_python, describe, installed_on

if TYPE_CHECKING:
    from triage.report import Frame, Report
    from triage.workspace.observed import Observed

_LARGEST_SOURCE = 2_000_000


@dataclass(frozen=True)
class Workspace:
    root: Path
    python: Path | None = None
    """The interpreter that ran the job, if that is known."""
    command: tuple[str, ...] = ()
    """Set when triage started the job itself, so that `root` really was its working directory."""
    observed: "Observed | None" = None
    """What the probe saw inside the job, if it ran under one."""

    @classmethod
    def for_log(cls, report: "Report", root: Path, python: Path | None = None) -> "Workspace":
        """For a log that may come from anywhere. An interpreter counts only if the log's frames lie in it."""
        python = python or active_python()
        if python and not python.is_dir():
            inside = f"{python.parent.parent}/lib/"
            frames = (frame for error in report.failure.errors for frame in error.frames) if report.failure else ()
            if any(frame.path.startswith(inside) and "site-packages" in frame.path for frame in frames):
                return cls(root, python)
        return cls(root)

    @cached_property
    def packages(self) -> Mapping[str, str]:
        """What is installed, by normalised distribution name."""
        if self.observed and self.observed.main:
            return installed_on(self.observed.main.path)
        try:
            return describe(self.python, isolated=False).versions if self.python else {}
        except TriageError:
            return {}

    def file_of(self, frame: "Frame") -> Path | None:
        """The file under `root` that has the frame's line. Nothing outside `root` is opened."""
        parts = [part for part in re.split(r"[\\/]+", frame.path) if part]
        for start in range(len(parts)) if frame.package is None else ():
            path = self.inside(Path(*parts[start:]))
            if path and _has_line(path, frame):
                return path
        return None

    def source_of(self, frame: "Frame") -> str | None:
        path = self.file_of(frame)
        return read_source(path) if path else None

    def lines(self, path: Path, first: int, last: int) -> list[str]:
        """Those lines of a file under `root`, counted from 1. Empty for any other file."""
        file = self.inside(path)
        try:
            if file and file.is_file() and file.stat().st_size <= _LARGEST_SOURCE:
                return read_source(file).split("\n")[max(first - 1, 0) : last]
        except (OSError, TriageError):
            pass
        return []

    def inside(self, path: Path) -> Path | None:
        """The path as the job would have seen it, unless it leads out of `root`."""
        try:
            resolved = (self.root / path).resolve()
            return resolved if resolved.is_relative_to(self.root.resolve()) else None
        except (OSError, RuntimeError, ValueError):
            return None


def _has_line(path: Path, frame: "Frame") -> bool:
    """A file with the same name may be another file, or may have been edited since."""
    try:
        if not (frame.line and frame.code and path.is_file()) or path.stat().st_size > _LARGEST_SOURCE:
            return False
        lines = read_source(path).split("\n")[frame.line - 1 : frame.line]
    except (OSError, TriageError):
        return False
    return any(line.strip() and frame.code.startswith(line.strip()) for line in lines)

"""One error as the general explainers see it, and the ways to answer it."""

import re
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from triage.answer import Finding, Fix, Location
from triage.explainers.case import Case
from triage.quoting import quoted
from triage.report import Error, Frame
from triage.workspace import Workspace

if TYPE_CHECKING:
    from triage.explainers.general.code import Code

# A library's functions that only pass a call or a look-up on.
_PLUMBING = re.compile(
    r"_?_?(?:call_impl|wrapped_call_impl|getattr|getattribute|call|inner|wrapper|wrapped|fn|checkpoint)_?_?"
    r"|decorate_\w+|new_forward|wrapped_func|inner_f|_worker"
)
_CELL = re.compile(r"Cell In ?\[|Input In ?\[|ipython-input-|ipykernel_\d|\.ipynb")


def place(frame: Frame) -> str:
    """As in "at `train.py:12`"."""
    name = re.split(r"[\\/]", frame.path)[-1]
    if _CELL.search(frame.path):
        return f"line {frame.line} of the cell" if frame.line else "the cell"
    return quoted(f"{name}:{frame.line}" if frame.line else name, 80)


class Crash:
    def __init__(self, case: Case, error: Error) -> None:
        self.case, self.error = case, error
        self.type, self.message, self.frames = error.type, error.message, error.frames

    @classmethod
    def of(cls, case: Case) -> "Crash":
        """The failure, unless the reporter's own `raise` only passes on a chained error."""
        failure = case.failure
        last = failure.frames[-1] if failure.frames else None
        if last and last.is_own and last.code.startswith("raise "):
            inner = (error for error in failure.chain if error.message and error.message[:80] in failure.message)
            return cls(case, next((error for error in inner if error.frames), failure))
        return cls(case, failure)

    @cached_property
    def frame(self) -> Frame | None:
        """The deepest frame in the reporter's own code."""
        errors = (self.error, *self.case.failure.errors)
        return next((frame for error in errors for frame in reversed(error.frames) if frame.is_own), None)

    def at(self, frame: Frame) -> "Crash":
        """The same error, seen from another of the reporter's frames."""
        other = Crash(self.case, self.error)
        other.frame = frame
        return other

    @cached_property
    def site(self) -> Frame | None:
        """The frame whose line went wrong: the innermost one that is not plumbing."""
        frames = reversed(self.frames)
        return next((frame for frame in frames if frame.is_own or not _PLUMBING.fullmatch(frame.function)), None)

    @property
    def own(self) -> bool:
        """Whether the reporter's own line went wrong, and not a library that it called."""
        return self.site is not None and self.site is self.frame and not self._is_cut_short

    @cached_property
    def _is_cut_short(self) -> bool:
        """The error was named before its traceback, as in an issue's title, and the paste lacks its last frame."""
        text = self.case.report.text
        return bool(self.code) and 0 <= text.rfind(self.type or self.message[:30]) < text.find(self.code)

    @property
    def code(self) -> str:
        return self.frame.code if self.frame else ""

    @property
    def in_notebook(self) -> bool:
        return any(_CELL.search(frame.path) for error in self.case.failure.errors for frame in error.frames)

    def through(self, *marks: str) -> Frame | None:
        """The deepest frame whose `path:function` has one of these, in this error or one chained to it."""
        errors = (self.error, *self.case.failure.errors)
        named = ((frame, f"{frame.path}:{frame.function}") for error in errors for frame in reversed(error.frames))
        return next((frame for frame, name in named if any(mark in name.replace("\\", "/") for mark in marks)), None)

    @cached_property
    def workspace(self) -> Workspace | None:
        """Only if the job ran there. A log from elsewhere says nothing about this machine's files."""
        workspace = self.case.workspace
        if workspace and (workspace.command or any(workspace.file_of(frame) for frame in self.frames)):
            return workspace
        return None

    def local(self, path: str | Path) -> Path | None:
        """A path that may be opened: inside the workspace, or anywhere if triage ran the job itself."""
        if not self.workspace or "\0" in str(path):
            return None
        return self.workspace.root / path if self.workspace.command else self.workspace.inside(Path(path))

    @cached_property
    def source(self) -> "Code":
        """The reporter's file if it is here, or else the code that the report holds, such as a notebook's cells."""
        from triage.explainers.general.code import Code

        text = self.workspace.source_of(self.frame) if self.workspace and self.frame else None
        return Code.of_file(text) if text else Code.of_report(self.case.report.text)

    @cached_property
    def line(self) -> "Code":
        """The statement in the reporter's own frame, as much of it as is known."""
        from triage.explainers.general.code import Code

        return Code.of_frame(self.frame, self.source) if self.frame else Code.of_file("")

    def says(self, title: str, cause: str, *fixes: Fix | str | None, word: str = "", general: bool = False) -> Finding:
        """`word` is underlined in the reporter's line. A fix that is only a sentence may be given as one."""
        return Finding(
            "",
            title,
            " ".join(cause.split()),
            location=Location.of(self.frame, word) if self.frame else None,
            fixes=tuple(Fix(fix) if isinstance(fix, str) else fix for fix in fixes if fix),
            general=general,
        )

    def remarks(self, title: str, text: str) -> Finding:
        """For what is true, but adds too little to the message to count as its cause."""
        return Finding("", title, " ".join(text.split()), role="context")

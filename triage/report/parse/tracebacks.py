"""Reads the tracebacks in one process's lines, which are in CPython's layout but may be damaged or cut."""

import re
from dataclasses import dataclass, field, replace

from triage.report.clean.lines import FENCE, Line
from triage.report.model import Error, Frame
from triage.report.parse.layouts.groups import FIRST_MEMBER, NEXT_MEMBER
from triage.report.parse.messages import read_message
from triage.report.parse.repairs import deinterleave, make_frame, single_copy, underlined
from triage.report.parse.syntax import (
    CARETS,
    EXCEPTION_LINE,
    FRAME_LINE,
    GLUED_EXCEPTION,
    HEADER_LINE,
    LINK_LINE,
    SYNTAX_ERRORS,
    is_error_name,
    is_metric,
)
from triage.report.parse.wrappers import holds_a_traceback

_CLASS_NAME = re.compile(
    r"_?[A-Z][a-z0-9]*+[A-Z]++[a-z]\w*+|[A-Z]{2,}+[a-z]{2}\w*+|Error|error|Empty|Full|Abort|Failed"
)
_ELISION = re.compile(r"\s*+[\[(]?(?:\.{3,}+|…)[\])]?$")
_RAISE = re.compile(r"raise (?:\w+\.)*([A-Z]\w+)\(")
_FOLDED_LINES = 50
_STRAY_LINES = 25
"""How many foreign lines may interrupt a traceback before it counts as cut off."""


@dataclass
class Trace:
    """Exceptions that were printed as one chain, in printed order. One whose last line is cut off has no message."""

    first: Line
    last: Line
    errors: list[Error] = field(default_factory=list)
    headed: bool = False
    """Whether its `Traceback` line is there, so that its first frame is the outermost."""
    cut: bool = False
    interleaved: bool = False
    siblings_from: int | None = None
    """Where, in `errors`, the second member of an exception group starts."""
    before: str = ""
    """The line that its process printed just before it."""
    numbers: list[int] = field(default_factory=list)
    """The numbers of its lines."""

    @property
    def is_stack(self) -> bool:
        """Whether it says where a warning or a log record came from."""
        return self.before.rstrip().endswith(("Call stack:", "call first):", "Stack (most recent call last):"))


def read_traces(lines: list[Line]) -> list[Trace]:
    return _Parser(lines).run()


def _names_a_running_file(frames: list[Frame]) -> bool:
    """Whether the place of a syntax error, which has no function, is in a file that an earlier frame is in."""
    return (
        bool(frames)
        and not frames[-1].function
        and any(frame.path == frames[-1].path for frame in frames[:-1] if frame.path[:1] != "<")
    )


class _Parser:
    def __init__(self, lines: list[Line]) -> None:
        self.lines = lines
        self.traces: list[Trace] = []
        self.frames: list[Frame] = []
        self.open = False
        self.announced_type = ""
        self.copies = 0
        """How many `Traceback` lines the open traceback has: more than one when ranks write over each other."""
        self.joins_last = False
        self.strays = 0
        self.foreign: set[int] = set()
        """The numbers of the lines that are no part of any traceback."""
        self.awaits_code = False

    def run(self) -> list[Trace]:
        index = 0
        while index < len(self.lines):
            index = self._read(index) if self.lines[index].text else index + 1
        self._close_as_cut()
        return self.traces

    def _read(self, index: int) -> int:
        line = self.lines[index]
        awaited_code, self.awaits_code = self.awaits_code, False
        if frame := FRAME_LINE.match(line.text):
            self._start(index)
            self.frames.append(make_frame(frame, line.context))
            self.strays, self.awaits_code = 0, not self.frames[-1].code
        elif header := HEADER_LINE.match(line.text):
            self._header(index, header)
        elif LINK_LINE.match(line.text) or line.text in (FIRST_MEMBER, NEXT_MEMBER):
            self._link(line)
        elif raised := self._exception(line.text, awaited_code):
            return self._finish(index, raised)
        elif awaited_code and line.text != FENCE and line.text.strip() not in ("...", "`"):
            self.frames[-1] = replace(self.frames[-1], code="" if CARETS.match(line.text) else line.text.strip())
            self._underline(index)
        elif not line.text[0].isspace() and not CARETS.match(line.text):
            self.strays += 1
            self.foreign.add(line.number)
            if self.strays > (_STRAY_LINES if self.open else 3):
                self._close_as_cut()
                self.joins_last = False
        return index + 1

    def _underline(self, index: int) -> None:
        if index + 1 < len(self.lines) and CARETS.match(carets := self.lines[index + 1].text) and self.frames[-1].code:
            self.frames[-1] = replace(self.frames[-1], columns=underlined(self.lines[index].text, carets))

    def _start(self, index: int) -> None:
        line = self.lines[index]
        if not self.open and not (self.joins_last and self.traces):
            before = [earlier.text for earlier in self.lines[max(0, index - 4) : index] if earlier.text]
            self.traces.append(Trace(line, line, before=before[-1] if before else ""))
        self._extend_to(index)
        self.open, self.joins_last = True, False

    def _extend_to(self, index: int) -> None:
        """Take in every line up to this one. Lines that a layout folded into these, such as source, come too."""
        trace, line = self.traces[-1], self.lines[index]
        passed = range(max(trace.last.number, line.number - _FOLDED_LINES), line.number + 1)
        trace.numbers += (number for number in passed if number not in self.foreign)
        trace.last = line

    def _header(self, index: int, header: re.Match[str]) -> None:
        announced = header["type"] if header["type"] and not header.string[header.end() :].startswith(":") else ""
        if announced or self.announced_type or self.strays > 3 or (self.frames and not self.copies):
            self._close_as_cut()
        self.joins_last |= bool(header["nested"])
        self._start(index)
        self.traces[-1].headed |= not self.traces[-1].errors
        self.announced_type, self.strays = announced, 0
        self.copies += 1

    def _link(self, line: Line) -> None:
        self._close_as_cut()
        self.joins_last, self.strays = True, 0
        if line.text == NEXT_MEMBER and self.traces and self.traces[-1].siblings_from is None:
            self.traces[-1].siblings_from = len(self.traces[-1].errors)

    def _exception(self, text: str, awaited_code: bool) -> re.Match[str] | None:
        stripped = text.lstrip(" \t`" if self.open else " \t")
        match = EXCEPTION_LINE.match(single_copy(stripped))
        if match and self._is_exception(match, indented=len(text) - len(stripped) > 2, awaited_code=awaited_code):
            return match
        is_source = text.startswith("    ") and not stripped.startswith(("^", "~"))
        glued = GLUED_EXCEPTION.search(text) if self.open and self.strays < 2 and not is_source else None
        return EXCEPTION_LINE.match(text, glued.start()) if glued else None

    def _is_exception(self, match: re.Match[str], *, indented: bool, awaited_code: bool) -> bool:
        name, has_message = match["type"], match["message"] is not None
        if name == self.announced_type:
            return True
        if is_error_name(name):
            if self.open or self.joins_last:
                return has_message or not (indented and awaited_code)
            return has_message and not is_metric(name)
        may_be_source = indented or match["inner"] or (awaited_code and not has_message)
        if not self.frames or self.strays or self.announced_type or may_be_source:
            return False
        if match["module"]:
            return name[0].isupper() or name in ("error", "timeout", "gaierror", "herror")
        return bool(_CLASS_NAME.fullmatch(name))

    def _finish(self, index: int, raised: re.Match[str]) -> int:
        self._start(index)
        trace = self.traces[-1]
        cautious = self.copies > 1 or (len(self.traces) > 1 and self.traces[-2].interleaved and not trace.headed)
        message, end = read_message(raised["message"] or "", self.lines, index, cautious=cautious)
        name = f"{raised['type']}({raised['inner']})" if raised["inner"] else raised["type"]
        error = self._close(name, message)
        trace.numbers += (line.number for line in self.lines[index:end])
        trace.last, trace.cut = self.lines[end - 1], False
        trace.interleaved |= cautious
        self.joins_last = holds_a_traceback(error) or self._goes_on_after_elision(end)
        return end

    def _goes_on_after_elision(self, index: int) -> bool:
        """Reporters cut the middle of a chain out, link and all, and leave its last line."""
        following = [line.text for line in self.lines[index : index + 5] if line.text]
        return len(following) > 1 and bool(_ELISION.match(following[0]) and GLUED_EXCEPTION.match(following[1]))

    def _close_as_cut(self) -> None:
        if not self.open:
            return
        raised = _RAISE.match(self.frames[-1].code) if self.frames else None
        self._close(self.announced_type or (raised[1] if raised else ""), "")
        self.traces[-1].cut = True

    def _close(self, name: str, message: str) -> Error:
        frames = deinterleave(self.frames, self.copies) if self.copies > 1 else self.frames
        if name in SYNTAX_ERRORS and _names_a_running_file(frames):
            frames = frames[-1:]  # A script that does not compile never ran, so the rest are an earlier run's.
        error = Error(name, message, tuple(frames))
        self.traces[-1].errors.append(error)
        self.frames, self.open, self.announced_type, self.copies, self.strays = [], False, "", 0, 0
        return error

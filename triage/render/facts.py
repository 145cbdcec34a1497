"""The part of an answer that repeats what the report says."""

import re
from collections.abc import Iterator

from triage.answer import Answer
from triage.packages import CORE
from triage.quoting import quoted, shortened
from triage.releases import Versions
from triage.render.blocks import Block, Code, paragraph
from triage.report import Error, Failure, Frame

_LONGEST_MESSAGE = 600
_MOST_LISTED = 8


def error(failure: Failure) -> Iterator[Block]:
    lines = [_line(failure), *(f"with {_line(chained, 200)}" for chained in failure.chain[:2])]
    yield Code("\n".join([*lines, *(shortened(clue, 200) for clue in failure.clues[:2])]))


def place(failure: Failure, brief: bool = False) -> Iterator[Block]:
    """Where in their own code it failed, and in which library."""
    own, library = failure.own_frame, failure.library_frame
    if own:
        code = f": {quoted(own.code, 100)}" if own.code else ""
        yield paragraph("Your code:", f"{quoted(failure.type or 'error', 60)} at {_frame(own)}{code}")
    if library and not (brief and own):
        yield paragraph("Raised in:", f"{quoted(library.package or '', 40)}, {_frame(library)}")
    if failure.ranks and not brief:
        more = " and more" if len(failure.ranks) > _MOST_LISTED else ""
        yield paragraph("Ranks:", ", ".join(map(str, failure.ranks[:_MOST_LISTED])) + more)


def context(answer: Answer) -> Iterator[Block]:
    """Versions, other crashes and the fingerprint."""
    assert answer.failure
    in_frames = {frame.package for error in answer.failure.errors for frame in error.frames}
    in_frames.add(answer.api.package if answer.api else None)
    relevant = {name: found for name, found in answer.versions.items() if name in in_frames or name in CORE}
    listed = [_versions(name, found) for name, found in relevant.items() if found.candidates][:_MOST_LISTED]
    platform = {"Python": answer.report.python, "CUDA": answer.report.cuda, "GPU": ", ".join(answer.report.gpus)}
    listed += [f"{name} {quoted(value, 60)}" for name, value in platform.items() if value]
    if listed:
        yield paragraph("Your versions:", ", ".join(listed), "quiet")
    for name, found in relevant.items():
        if found.disagree:
            text = f"The report states {name} {quoted(found.stated or '')}, but its line numbers fit {_span(found)}."
            yield paragraph("Versions disagree:", f"{text} The job probably ran in another environment.", "warning")
    for other in answer.report.others:
        yield paragraph("Another crash:", quoted(_line(other)))
    yield paragraph("Fingerprint:", quoted(answer.failure.fingerprint), "quiet")


def _line(error: Error, longest: int = _LONGEST_MESSAGE) -> str:
    return shortened(": ".join(part for part in (error.type, error.message) if part), longest)


def _frame(frame: Frame) -> str:
    name = frame.module or re.split(r"[/\\]", frame.path)[-1]
    place = quoted(f"{name}:{frame.line}" if frame.line else name, 100)
    return place + (f" in {quoted(frame.function, 60)}" if frame.function not in ("", "<module>") else "")


def _versions(name: str, found: Versions) -> str:
    if found.stated and not found.disagree:
        return quoted(f"{name} {found.stated}", 60)
    how = "or near it, by line numbers" if found.near else "by line numbers"
    return f"{quoted(f'{name} {_span(found)}', 60)} ({how})"


def _span(found: Versions) -> str:
    if len(found.inferred) > 2:
        return f"{found.inferred[0]} to {found.inferred[-1]}"
    return " or ".join(found.inferred)

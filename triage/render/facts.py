"""The part of an answer that repeats what the report says."""

import re
from collections.abc import Iterator

from triage.answer import Answer, Location
from triage.packages import BY_NAME, CORE
from triage.quoting import one_of, quoted, shortened
from triage.releases import Versions
from triage.render.blocks import Block, CodeBlock, Paragraph, paragraph
from triage.report import REQUESTS, Error, Failure

_LONGEST_MESSAGE = 600
_MOST_LISTED = 8
# A pasted `pip list` names hundreds of packages, while a few stated ones were all chosen as relevant.
_SHORT_LIST = 12


def error(failure: Failure) -> Iterator[Block]:
    lines = [error_line(failure), *(f"with {error_line(chained, 200)}" for chained in failure.chain[:2])]
    yield CodeBlock("\n".join([*lines, *(shortened(clue, 200) for clue in failure.clues[:2])]))


def error_line(error: Error, longest: int = _LONGEST_MESSAGE) -> str:
    return shortened(": ".join(part for part in (error.type, error.message) if part), longest)


def place(answer: Answer) -> Iterator[Block]:
    """Where in their own code it failed, or else in which library."""
    if location := answer.location:
        yield own_code(location, answer.failure)
    elif answer.failure:
        yield from raised_in(answer.failure)


def own_code(location: Location, failure: Failure | None = None) -> Paragraph:
    name = f"cell {location.cell}" if location.cell else _file_name(location.path)
    kind = f"{quoted(failure.type or 'error', 60)} at " if failure else ""
    code = f": {quoted(location.code, 100)}" if location.code else ""
    return paragraph("Your code:", f"{kind}{_place(name, location.line, location.function)}{code}")


def raised_in(failure: Failure) -> Iterator[Block]:
    if frame := failure.library_frame:
        where = _place(frame.module or _file_name(frame.path), frame.line, frame.function)
        yield paragraph("Raised in:", f"{quoted(frame.package or '', 40)}, {where}")
    if failure.ranks:
        more = " and more" if len(failure.ranks) > _MOST_LISTED else ""
        yield paragraph("Ranks:", ", ".join(map(str, failure.ranks[:_MOST_LISTED])) + more)


def context(answer: Answer) -> Iterator[Block]:
    """Versions, other crashes and the fingerprint."""
    listed = [_versions(name, found) for name, found in _relevant(answer).items() if found.candidates][:_MOST_LISTED]
    platform = {"Python": answer.report.python, "CUDA": answer.report.cuda, "GPU": ", ".join(answer.report.gpus)}
    listed += [f"{name} {quoted(value, 60)}" for name, value in platform.items() if value]
    if listed:
        yield paragraph("Your versions:", ", ".join(listed), "quiet")
    yield from warnings(answer)
    if answer.fingerprint:
        yield paragraph("Fingerprint:", quoted(answer.fingerprint), "quiet")


def warnings(answer: Answer) -> Iterator[Block]:
    for name, found in _relevant(answer).items():
        if found.disagree:
            fit = one_of(found.inferred)
            text = f"The report states {name} {quoted(found.stated or '')}, but its line numbers fit {fit}."
            yield paragraph("Versions disagree:", f"{text} The job probably ran in another environment.", "warning")
    for other in answer.report.others:
        yield paragraph("Another crash:", quoted(error_line(other)))


def requests(answer: Answer) -> Iterator[Block]:
    return (paragraph("Missing:", REQUESTS[key]) for key in answer.missing)


def notes(answer: Answer) -> Iterator[Block]:
    return (paragraph("Note:", note, "quiet") for note in answer.notes)


def _relevant(answer: Answer) -> dict[str, Versions]:
    """The packages in the traceback first, then the core ones, then others that the reporter chose to state."""
    errors = answer.failure.errors if answer.failure else ()
    names = [frame.package for error in errors for frame in reversed(error.frames)]
    names += [answer.api.package if answer.api else None, *CORE]
    if len(answer.versions) <= _SHORT_LIST:
        names += [name for name in answer.versions if name in BY_NAME]
    return {name: answer.versions[name] for name in names if name and name in answer.versions}


def _file_name(path: str) -> str:
    return re.split(r"[/\\]", path)[-1]


def _place(name: str, line: int | None, function: str) -> str:
    place = quoted(f"{name}:{line}" if line else name, 100)
    return place + (f" in {quoted(function, 60)}" if function not in ("", "<module>") else "")


def _versions(name: str, found: Versions) -> str:
    if found.stated and not found.disagree:
        return quoted(f"{name} {found.stated}", 60)
    how = "or near it, by line numbers" if found.near else "by line numbers"
    return f"{quoted(f'{name} {one_of(found.inferred)}', 60)} ({how})"

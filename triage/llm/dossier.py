"""What triage knows about a crash that a model reading only the report would not."""

from collections.abc import Iterator

from triage.answer import Answer
from triage.errors import TriageError
from triage.explainers.case import Case
from triage.kb.conditions import wording
from triage.llm.backend import Deadline
from triage.llm.lookups import entries, numbered
from triage.packages import CORE
from triage.releases.describe import when
from triage.releases.source import Library
from triage.report import Failure, Frame

_FRAMES = 12
_SOURCE_FRAMES = 3
_LINES_BEFORE, _LINES_AFTER = 22, 6


def dossier(answer: Answer, case: Case, deadline: Deadline) -> str:
    """The most useful part first, since a small context cuts the end."""
    failure = answer.failure
    library = Library(case.settings, deadline.left() / 4)
    sections = {
        "The failure that triage read": _failure(failure) if failure else ["It found no exception."],
        "Versions": _versions(case),
        "What triage found": (f"{item.title}: {item.cause}" for item in (*answer.matches, *answer.context)),
        "History of the missing name": [when(answer.api.name, case.settings.cache_dir)] if answer.api else [],
        "The user's own code": _own_code(failure, case) if failure else [],
        "Library source": _library_code(failure, case, library) if failure else [],
        "Earlier issues": (
            f"{item.issue.title} ({item.issue.state}). Reply: {item.issue.reply or 'none'}" for item in answer.related
        ),
        "Nearest known bugs, none of which matched": entries(wording(failure), case) if failure else [],
    }
    texts = {heading: "\n".join(lines) for heading, lines in sections.items()}
    return "\n\n".join(f"## {heading}\n{text}" for heading, text in texts.items() if text)


def _failure(failure: Failure) -> Iterator[str]:
    for error in failure.errors[:3]:
        yield f"{'Chained: ' if error is not failure else ''}{error.type}: {error.message[:400]}"
        for frame in error.frames[-_FRAMES if error is failure else -2 :]:
            yield f"  {frame.module or frame.path}:{frame.line} in {frame.function}"
    yield from (f"Log: {clue[:200]}" for clue in failure.clues[:3])


def _versions(case: Case) -> Iterator[str]:
    errors = case.report.failure.errors if case.report.failure else ()
    relevant = {*CORE, *(frame.package for error in errors for frame in error.frames)}
    for name, found in case.versions.items():
        if found.candidates and (name in relevant or len(case.versions) < 20):
            span = " to ".join(dict.fromkeys((*found.inferred[:1], *found.inferred[-1:])))
            facts = [f"stated {found.stated}" if found.stated else "", f"line numbers fit {span}" if span else ""]
            yield f"{name}: {', '.join(filter(None, facts))}"
    if case.report.python:
        yield f"Python {case.report.python}"


def _own_code(failure: Failure, case: Case) -> Iterator[str]:
    for frame in _deepest([frame for frame in failure.frames if frame.package is None], 2):
        if case.workspace and frame.line and (text := case.workspace.source_of(frame)):
            yield f"{frame.path}\n{_around(text, frame.line)}"


def _library_code(failure: Failure, case: Case, library: Library) -> Iterator[str]:
    """Only where the release's line is the traceback's, or the model would be reading other code."""
    dated = [frame for frame in failure.frames if frame.module and frame.package in case.versions]
    for frame in _deepest(dated, _SOURCE_FRAMES):
        assert frame.package
        for release in case.versions[frame.package].candidates[-1:]:
            try:
                text = library.file(frame.package, release, frame.module)
            except TriageError:
                continue
            line = "".join(text.split("\n")[frame.line - 1 : frame.line]).strip() if text and frame.line else ""
            if text and frame.line and line and (not frame.code or frame.code.startswith(line[:20])):
                yield f"{frame.package} {release} {frame.module} in {frame.function}\n{_around(text, frame.line)}"


def _deepest(frames: list[Frame], count: int) -> list[Frame]:
    relays = ("_call_impl", "_wrapped_call_impl", "wrapper", "decorate_context")
    return [frame for frame in dict.fromkeys(reversed(frames)) if frame.function not in relays][:count]


def _around(text: str, line: int) -> str:
    first = max(line - _LINES_BEFORE, 1)
    return numbered(text.split("\n")[first - 1 : line + _LINES_AFTER], first, marked=line)

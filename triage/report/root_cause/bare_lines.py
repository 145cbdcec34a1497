"""Lines that would be the failure if their wording were known. The reader can't tell; the knowledge base can."""

import re
from collections.abc import Iterator
from dataclasses import replace

from triage.report.fingerprint import fingerprint
from triage.report.model import Error, Failure, Report
from triage.report.parse.wordings import ERROR_WORDS, FEATURE_REQUEST_WORDS

_LONGEST_REPORT = 20_000
_SHORTEST_MESSAGE = 20
_LINES_OF_A_BARE_PASTE = 3
_NOT_RAISED = re.compile(
    r"(?i)warn|警告|deprecat|\binfo\b|\bdebug\b|^\s*(?:raise |assert |print\(|#\s|f?[\"'](?!\w+\": ).*[\"'],?$)"
    r"|^(?:-*+> | ++)\d++ "  # IPython's numbered source
)
# Too common to mark a line as an error, but enough beside a wording that the knowledge base knows.
_TROUBLE_WORDS = (
    *ERROR_WORDS,
    *("cannot", "can't", "couldn't", "unable", "not work", "n't work", "bug", "encountered", "无法", "不能"),
)


def bare_lines(report: Report) -> Iterator[str]:
    """Only from a short report that mentions an error, or is nothing but a message, and shows no real exception."""
    failure = report.failure
    is_whole = failure and failure.type and (failure.message or (failure.frames and "traceback" not in report.missing))
    complete = is_whole and "worker-traceback" not in report.missing
    if complete or report.notes or len(report.text) > _LONGEST_REPORT:
        return
    lowered = report.text.lower()
    lines = [line for line in report.text.split("\n") if line.strip()]
    is_bare = len(lines) <= _LINES_OF_A_BARE_PASTE and "warn" not in lowered and "?" not in lowered
    if any(word in lowered for word in FEATURE_REQUEST_WORDS) or not (
        is_bare or any(word in lowered for word in _TROUBLE_WORDS)
    ):
        return
    # A heading is no message, but a title may quote one: "X fails with ...".
    title = [report.title] if any(word in report.title.lower() for word in _TROUBLE_WORDS) else []
    for line in (*lines, *title):
        if len(line) >= _SHORTEST_MESSAGE and not _NOT_RAISED.search(line):
            yield line.strip("`*> \t")


def with_message(report: Report, line: str) -> Report:
    """The report as if that line were its error's message. What was read as the failure moves into the chain."""
    read = report.failure.errors if report.failure else ()
    chain = tuple(Error(error.type, error.message, error.frames) for error in read)
    return replace(report, failure=Failure("", line, chain=chain, fingerprint=fingerprint(Error("", line))))


def other_readings(report: Report) -> Iterator[Report]:
    """Where no error has frames, which one is blamed is little more than a guess. The report with each of the rest."""
    failure = report.failure
    if failure and not any(error.frames for error in failure.errors):
        for other in report.others:
            rest = tuple(crash for crash in (failure, *report.others) if crash is not other)
            yield replace(report, failure=other, others=rest)

"""Words that would be the failure if their wording were known. The reader can't tell; the explainers can."""

import re
from collections.abc import Iterator
from dataclasses import replace

from triage.report.fingerprint import fingerprint
from triage.report.model import Error, Failure, Report
from triage.report.parse.forms import is_request_title
from triage.report.parse.retold import retold
from triage.report.parse.syntax import ERROR_NAME
from triage.report.parse.wordings import ERROR_WORDS, FEATURE_REQUEST_WORDS, OVERCOME

_LONGEST_REPORT = 20_000
_LONGEST_LINE = 2000
_SHORTEST_MESSAGE = 20
_MOST_SPANS = 6
_LINES_OF_A_BARE_PASTE = 3
_WARNING = re.compile(r"(?i)warn|警告|deprecat")
_NOT_RAISED = re.compile(
    r"\bINFO\b|\bDEBUG\b|(?i:[\[|] ?(?:info|debug)\b|^\W*(?:info|debug)\b)"
    r"|(?i:^\s*(?:raise |assert |print\(|#\s|f?[\"'](?!\w+\": ).*[\"'],?$))"
    r"|^(?:-*+> | ++)\d++ "  # IPython's numbered source
)
# Too common to mark a line as an error, but enough beside a wording that is known.
_TROUBLE_WORDS = (
    *ERROR_WORDS,
    *("cannot", "can't", "couldn't", "unable", "not work", "n't work", "bug", "encountered", "无法", "不能"),
)
_CALLS_FOR_HELP = (
    *("solve", "fix", "help", "problem", "issue", "i get ", "i got ", " got this", "问题", "出现", "解决"),
    *("it shows", "it says", "what should i", "went wrong", "doing wrong", "occur", "提示", "显示", "遇到", "怎么办"),
)
# It has a feature request's words, and only asks for help.
_POLITE = re.compile(
    r"would be (?:nice|great|useful) if (?:you|someone|anyone) (?:could|can) (?:help|take a look|look|advise|tell)"
    r"|(?:help|advice|suggestions?|hints?|pointers?) would be (?:nice|great|useful)"
)
# What reporters put around a message: its type, a tag, a label, brackets, quotation marks, or their own script.
_AROUND = (
    rf"{ERROR_NAME}[ :-]++(.+)",
    r"^(?:\[[^\]]{1,30}\]:? ?)++(.+)",
    r" \((.+)\)\W{0,3}$",
    r"[\"“](.+)[\"”]",
    r"[\u3000-\u9fff\uff00-\uffef] ?([ -~]{15,}+)",
    r"(?:ailed|rror|WARNING)\]?: (.+)",
)
_UNPUNCTUATED = re.compile(
    rf"(?<!\w)({ERROR_NAME})(?: ?- ?| )(?!(?:wh\w++|in|on|at|for|from|with|during|after|using|occur\w++) )(\S++ .+)"
)
_VAGUE_TYPES = ("Exception", "RuntimeError", "Error")


def bare_lines(report: Report) -> Iterator[str]:
    """Only from a short report of trouble that shows no real exception. A line's likely message comes before it."""
    failure = report.failure
    if failure and _is_whole(failure, report):
        if failure.type in _VAGUE_TYPES and not failure.frames:  # An application raised it again as its own.
            yield failure.message
        is_from_title = failure.message in report.title and report.text.count(failure.message) == 1
        if is_from_title and failure.type not in report.title:
            yield report.title  # Only a part of it was taken for the message.
        return
    for line in _candidates(report):
        inner = (found[1] for pattern in _AROUND if (found := re.search(pattern, line[:_LONGEST_LINE])))
        spans = line[:_LONGEST_LINE].split("`")[1::2][:_MOST_SPANS]
        yield from (part.strip("`*> \t") for part in (*inner, *spans, line) if len(part) >= _SHORTEST_MESSAGE)


def _is_whole(failure: Failure, report: Report) -> bool:
    if not failure.type or "worker-traceback" in report.missing:
        return False
    if failure.frames:
        # An `AssertionError` may have no message, but then its traceback ends on the statement that raised it.
        code = failure.frames[-1].code
        is_raised = not code or code.startswith(("assert", "raise")) or not failure.type.endswith("Error")
        return bool(failure.message) or ("traceback" not in report.missing and is_raised)
    return bool(failure.message) and not _without_a_colon(report.title)


def _without_a_colon(title: str) -> Error | None:
    found = _UNPUNCTUATED.search(title[:_LONGEST_LINE])
    return Error(found[1], found[2]) if found and f"{found[1]}:" not in title else None


def _candidates(report: Report) -> list[str]:
    if report.notes or len(report.text) > _LONGEST_REPORT or _is_a_request(report):
        return []
    lowered = report.text.lower()
    lines = [line for line in report.text.split("\n") if line.strip()]
    is_bare = len(lines) <= _LINES_OF_A_BARE_PASTE and "warn" not in lowered and "?" not in lowered
    words = (*_TROUBLE_WORDS, *_CALLS_FOR_HELP) if report.title else _TROUBLE_WORDS
    if not (is_bare or any(word in lowered for word in words)):
        return []
    titles = [report.title] if any(word in lowered for word in words) else []  # A heading alone is no message.
    counts_warnings = _calls_it_an_error(report)
    return [
        line
        for line in (*titles, *lines)
        if not (_NOT_RAISED.search(line) or OVERCOME.search(line)) and (counts_warnings or not _WARNING.search(line))
    ]


def _is_a_request(report: Report) -> bool:
    lowered = _POLITE.sub("", report.text[:_LONGEST_REPORT].lower())
    return is_request_title(report.title) or any(word in lowered for word in FEATURE_REQUEST_WORDS)


def _calls_it_an_error(report: Report) -> bool:
    """Whether an issue that shows no error says that it does. Then a warning in it is what the reporter means."""
    prose = " ".join(report.text.split("```")[::2]).lower()
    shows_none = not report.failure or (not report.failure.type and report.failure.message in report.title)
    return bool(report.title) and shows_none and "error" in prose and not _WARNING.search(prose)


def with_error(report: Report, error: Error) -> Report:
    """The report as if that were its error. What was read as the failure moves into the chain."""
    read = report.failure.errors if report.failure else ()
    chain = tuple(Error(other.type, other.message, other.frames) for other in read)
    return replace(report, failure=Failure(error.type, error.message, chain=chain, fingerprint=fingerprint(error)))


def other_readings(report: Report) -> Iterator[Report]:
    """The report with another of its errors: the title's, or any if none has frames to show which one matters."""
    failure = report.failure
    if failure is None:
        return
    is_a_guess = not any(error.frames for error in failure.errors)
    for other in report.others:
        is_title = other.message and other.message[:40] in report.title and failure.message[:40] not in report.title
        if is_a_guess or is_title:
            rest = tuple(crash for crash in (failure, *report.others) if crash is not other)
            yield replace(report, failure=other, others=rest)


def without_its_title(report: Report) -> Iterator[Report]:
    """A title such as "Cannot start training" may be the reporter's own words, above what a shell or pip printed."""
    failure = report.failure
    if failure and not (failure.type or failure.frames) and failure.message and failure.message in report.title:
        yield replace(report, failure=None)


def retold_readings(report: Report) -> Iterator[Report]:
    """The report with an error that was retyped, as Python would have printed it."""
    failure = report.failure
    if (failure and failure.frames and failure.message) or _is_a_request(report):
        return
    lines = [failure.message] if failure else []
    if report.title and not _WARNING.search(report.title):  # It may say more than the part that was read from it.
        lines = [report.title] if failure and failure.message in report.title else [*lines, report.title]
    unpunctuated = _without_a_colon(report.title) if failure and failure.type in report.title else None
    for error in dict.fromkeys(filter(None, [*map(retold, lines), unpunctuated])):
        if not failure:
            yield with_error(report, error)
        elif (error.type, error.message) != (failure.type, failure.message):
            yield replace(report, failure=replace(failure, type=error.type, message=error.message))

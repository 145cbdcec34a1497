"""Collects the errors in a report's lines, and reduces them to its crashes."""

from triage.report.clean.finder import Finder
from triage.report.clean.lines import Line, by_origin
from triage.report.clean.text import Hide
from triage.report.fingerprint import gist
from triage.report.parse.forms import asks_for_other_wording, is_feature_request, is_placeholder
from triage.report.parse.layouts import as_cpython
from triage.report.parse.progress import Progress
from triage.report.parse.quotes import find_quotes
from triage.report.parse.signals import find_terminations
from triage.report.parse.tracebacks import Trace, read_traces
from triage.report.root_cause.blame import blame, reprioritise
from triage.report.root_cause.candidates import Occurrence, Priority, from_quote, from_termination, from_trace
from triage.report.root_cause.dedupe import dedupe


def find_errors(lines: list[Line], finder: Finder, progress: Progress, hide: Hide) -> tuple[list[Occurrence], set[int]]:
    """Every error as it stands in the text, and the numbers of the lines that are part of a traceback."""
    terminations = find_terminations(lines, finder)
    occurrences = list(map(from_termination, terminations))
    dumped = any(termination.error.frames for termination in terminations)
    in_errors: set[int] = set()
    for stream in by_origin(lines):
        traces = [trace for trace in read_traces(as_cpython(stream, hide)) if _is_a_crash(trace, dumped=dumped)]
        occurrences += (from_trace(trace, progress) for trace in traces)
        in_errors.update(number for trace in traces for number in trace.numbers)
    occurrences += (from_quote(quote, progress) for quote in find_quotes(lines, finder, in_errors))
    if is_feature_request(lines, finder) and not any(occurrence.error.frames for occurrence in occurrences):
        # Someone who asks for a feature may still have met the error that they quote in full.
        is_example = asks_for_other_wording(finder)
        occurrences = [
            one for one in occurrences if one.priority in (Priority.PRINTED, Priority.QUOTED) and not is_example
        ]
    return occurrences, in_errors


def find_crashes(
    found: list[Occurrence], last_run: int, progress: Progress, notes: list[str]
) -> tuple[list[Occurrence], list[Occurrence]]:
    """The distinct errors from line `last_run` on; and the failure, then every other crash."""
    _, earlier = _of_one_run([one for one in found if one.start.number < last_run], progress)
    distinct, crashes = _of_one_run([one for one in found if one.start.number >= last_run], progress)
    if earlier and crashes:
        notes.append("The log holds several runs: this is the crash of the last one that failed.")
    seen = {(crash.error.type, gist(crash.error)) for crash in crashes}
    crashes += (crash for crash in earlier if (crash.error.type, gist(crash.error)) not in seen)
    if distinct and not crashes:
        notes.append(f"The job finished after logging an error: {distinct[0].error.type or 'see the log'}.")
    return distinct, crashes


def _of_one_run(occurrences: list[Occurrence], progress: Progress) -> tuple[list[Occurrence], list[Occurrence]]:
    """The distinct errors of one run, and the crashes among them."""
    distinct = reprioritise(dedupe(occurrences), progress)
    return distinct, blame(distinct, progress)


def _is_a_crash(trace: Trace, *, dumped: bool) -> bool:
    """Frames alone may be a faulthandler dump, a warning's stack, or a reporter pointing at a line."""
    last = trace.errors[-1]
    if is_placeholder(trace):
        return False
    if last.type or trace.headed or len(trace.errors) > 1:
        return True
    return not dumped and not trace.is_stack and (len(last.frames) > 1 or any(frame.code for frame in last.frames))

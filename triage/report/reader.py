"""Text to Report: clean it, find every suspect, blame one, and note what the report states and lacks."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from triage.redaction import home_names, redact, redact_secrets
from triage.report import limits
from triage.report.clean.finder import Finder
from triage.report.clean.lines import FENCE, Line, by_origin, split_lines
from triage.report.clean.prefixes import Prefix
from triage.report.clean.text import clean
from triage.report.fingerprint import fingerprint, gist
from triage.report.missing import find_missing
from triage.report.model import Failure, Report
from triage.report.parse import environment
from triage.report.parse.forms import asks_for_other_wording, is_feature_request, is_placeholder
from triage.report.parse.layouts import as_cpython
from triage.report.parse.progress import Progress, find_progress
from triage.report.parse.quotes import find_quotes
from triage.report.parse.repairs import with_raised_message
from triage.report.parse.signals import find_deaths
from triage.report.parse.tracebacks import Trace, read_traces
from triage.report.parse.versions import stated_versions
from triage.report.root_cause.blame import blame, reconsider
from triage.report.root_cause.candidates import Claim, Suspect, from_death, from_quote, from_trace
from triage.report.root_cause.clues import find_clues
from triage.report.root_cause.dedupe import dedupe
from triage.report.root_cause.runs import last_run_start
from triage.report.trimming import within_limits

Hide = Callable[[str], str]


class Part(NamedTuple):
    """One file of a job, or one attachment of an issue."""

    text: str
    rank: int | None = None


def read(parts: Sequence[Part], title: str, earlier_notes: Sequence[str], exact: bool = False) -> Report:
    """`exact` keeps the names of home folders. Secrets are always redacted."""
    hide = redact_secrets if exact else redact
    notes = list(earlier_notes)
    if title.strip():
        parts = [Part(" ".join(title.split())), *parts]
    text, lines = _cleaned(parts, notes, hide)
    finder = Finder([line.text for line in lines])
    progress = find_progress(lines, finder)
    suspects, in_errors = _find_suspects(lines, finder, progress, hide)
    # An issue tells its errors in any order, and so do the files of one job.
    is_one_log = len(parts) == 1 and not text.startswith("# ") and not finder.has([FENCE])
    last_run = last_run_start(suspects, finder, progress) if is_one_log else 0
    earlier = _crashes([one for one in suspects if one.start.number < last_run], progress)[1]
    suspects, crashes = _crashes([one for one in suspects if one.start.number >= last_run], progress)
    if earlier and crashes:
        notes.append("The log holds several runs: this is the crash of the last one that failed.")
    seen = {(crash.error.type, gist(crash.error)) for crash in crashes}
    crashes += (crash for crash in earlier if (crash.error.type, gist(crash.error)) not in seen)
    if suspects and not crashes:
        notes.append(f"The job finished after logging an error: {suspects[0].error.type or 'see the log'}.")
    if len(crashes) > limits.OTHERS + 1:
        notes.append(f"Only the first {limits.OTHERS} other crashes are listed.")
    names = home_names(text) if exact and crashes else ()
    failures = [
        _failure(crash, find_clues(crash, lines, finder, suspects), names, notes)
        for crash in crashes[: limits.OTHERS + 1]
    ]
    failure = failures[0] if failures else None
    stated = stated_versions(lines, in_errors)
    return Report(
        failure=failure,
        others=tuple(failures[1:]),
        stated=stated,
        python=environment.python_version(finder),
        cuda=environment.cuda_version(finder),
        gpus=environment.gpu_names(finder),
        models=environment.model_names(finder),
        text=text,
        missing=find_missing(failure, stated, finder, progress),
        notes=tuple(dict.fromkeys(notes)),
    )


def _cleaned(parts: Sequence[Part], notes: list[str], hide: Hide) -> tuple[str, list[Line]]:
    texts: list[str] = []
    lines: list[Line] = []
    for index, part in enumerate(parts):
        text, trimmed = clean(part.text, hide)
        texts.append(text)
        notes += trimmed
        lines += split_lines(text, len(lines), Prefix(f"{index}:" if index else "", part.rank))
    return "\n\n".join(texts), lines


def _find_suspects(lines: list[Line], finder: Finder, progress: Progress, hide: Hide) -> tuple[list[Suspect], set[int]]:
    """The suspects, and the numbers of the lines that are part of a traceback."""
    deaths = find_deaths(lines, finder)
    suspects = list(map(from_death, deaths))
    dumped = any(death.error.frames for death in deaths)
    in_errors: set[int] = set()
    for stream in by_origin(lines):
        traces = [trace for trace in read_traces(as_cpython(stream, hide)) if _is_a_crash(trace, dumped=dumped)]
        suspects += (from_trace(trace, progress) for trace in traces)
        in_errors.update(number for trace in traces for number in trace.numbers)
    suspects += (from_quote(quote, progress) for quote in find_quotes(lines, finder, in_errors))
    if is_feature_request(lines, finder) and not any(suspect.error.frames for suspect in suspects):
        # Someone who asks for a feature may still have met the error that they quote in full.
        is_example = asks_for_other_wording(finder)
        suspects = [one for one in suspects if one.claim in (Claim.PRINTED, Claim.QUOTED) and not is_example]
    return suspects, in_errors


def _crashes(suspects: list[Suspect], progress: Progress) -> tuple[list[Suspect], list[Suspect]]:
    """The distinct errors of one run, and the crashes among them."""
    distinct = reconsider(dedupe(suspects), progress)
    return distinct, blame(distinct, progress)


def _is_a_crash(trace: Trace, *, dumped: bool) -> bool:
    """Frames alone may be a faulthandler dump, a warning's stack, or a reporter pointing at a line."""
    last = trace.errors[-1]
    if is_placeholder(trace):
        return False
    if last.type or trace.headed or len(trace.errors) > 1:
        return True
    return not dumped and not trace.is_stack and (len(last.frames) > 1 or any(frame.code for frame in last.frames))


def _failure(crash: Suspect, clues: tuple[str, ...], names: Sequence[str], notes: list[str]) -> Failure:
    error, *chain = (within_limits(with_raised_message(error), notes) for error in (crash.error, *crash.chain))
    if len(chain) > limits.CHAIN:
        notes.append(f"A chain of more than {limits.CHAIN} exceptions lost its middle.")
        chain = chain[: limits.CHAIN // 2] + chain[-limits.CHAIN // 2 :]
    public = replace(error, message=redact(error.message, names))
    return Failure(error.type, error.message, error.frames, tuple(chain), crash.ranks, clues, fingerprint(public))

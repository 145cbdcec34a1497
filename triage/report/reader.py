"""Text to Report: clean it, find every error, choose the failure, and note what the report states and lacks."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from triage.redaction import home_names, redact, redact_secrets
from triage.report import limits
from triage.report.clean.finder import Finder
from triage.report.clean.lines import FENCE, Line, split_lines
from triage.report.clean.prefixes import Prefix
from triage.report.clean.text import Hide, clean
from triage.report.fingerprint import fingerprint
from triage.report.missing import find_missing
from triage.report.model import Failure, Report
from triage.report.parse import environment
from triage.report.parse.progress import find_progress
from triage.report.parse.repairs import with_raised_message
from triage.report.parse.versions import stated_versions
from triage.report.root_cause.candidates import Occurrence
from triage.report.root_cause.clues import find_clues
from triage.report.root_cause.crashes import find_crashes, find_errors
from triage.report.root_cause.runs import last_run_start
from triage.report.trimming import within_limits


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
    found, in_errors = find_errors(lines, finder, progress, hide)
    # An issue gives its errors in any order, and so do the files of one job.
    is_one_log = len(parts) == 1 and not text.startswith("# ") and not finder.has([FENCE])
    last_run = last_run_start(found, finder, progress) if is_one_log else 0
    occurrences, crashes = find_crashes(found, last_run, progress, notes)
    if len(crashes) > limits.OTHERS + 1:
        notes.append(f"Only the first {limits.OTHERS} other crashes are listed.")
    names = home_names(text) if exact and crashes else ()
    failures = [
        _failure(crash, find_clues(crash, lines, finder, occurrences), names, notes)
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
        title=text.partition("\n")[0].removeprefix("# ") if title.strip() or text.startswith("# ") else "",
    )


def _cleaned(parts: Sequence[Part], notes: list[str], hide: Hide) -> tuple[str, list[Line]]:
    texts: list[str] = []
    lines: list[Line] = []
    for index, part in enumerate(parts):
        text, trimmed = clean(part.text, hide)
        texts.append(text)
        notes += trimmed
        body = text.removeprefix("# ") if index == 0 else text
        lines += split_lines(body, len(lines), Prefix(f"{index}:" if index else "", part.rank))
    return "\n\n".join(texts), lines


def _failure(crash: Occurrence, clues: tuple[str, ...], names: Sequence[str], notes: list[str]) -> Failure:
    error, *chain = (within_limits(with_raised_message(error), notes) for error in (crash.error, *crash.chain))
    if len(chain) > limits.CHAIN:
        notes.append(f"A chain of more than {limits.CHAIN} exceptions lost its middle.")
        chain = chain[: limits.CHAIN // 2] + chain[-limits.CHAIN // 2 :]
    public = replace(error, message=redact(error.message, names))
    return Failure(error.type, error.message, error.frames, tuple(chain), crash.ranks, clues, fingerprint(public))

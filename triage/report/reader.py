"""Text to Report: clean it, find every suspect, blame one, and note what the report states and lacks."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from triage.report import environment, limits
from triage.report.blame import blame
from triage.report.cleaning import PROGRESS, clean
from triage.report.clues import find_clues, telling_lines
from triage.report.fingerprint import fingerprint
from triage.report.layouts import as_cpython
from triage.report.lines import Line, by_origin, split_lines
from triage.report.missing import find_missing
from triage.report.model import Error, Failure, Report
from triage.report.prefixes import Prefix
from triage.report.quotes import find_quotes
from triage.report.signals import find_deaths
from triage.report.suspects import Suspect, from_death, from_quote, from_trace
from triage.report.tracebacks import read_traces
from triage.report.versions import stated_versions


class Part(NamedTuple):
    """One file of a job, or one attachment of an issue."""

    text: str
    rank: int | None = None


def read(parts: Sequence[Part], title: str, notes: Sequence[str]) -> Report:
    notes = list(notes)
    texts: list[str] = []
    lines: list[Line] = []
    if title.strip():
        parts = [Part(" ".join(title.split())), *parts]
    for index, part in enumerate(parts):
        text, trimmed = clean(part.text)
        texts.append(text)
        notes += trimmed
        lines += split_lines(text, len(lines), Prefix(f"{index}:" if index else "", part.rank))
    text = "\n\n".join(texts)

    suspects, in_errors = _find_suspects(lines, text)
    crashes = blame(suspects)
    if len(crashes) > limits.OTHERS + 1:
        notes.append(f"Only the first {limits.OTHERS} other crashes are listed.")
    telling = telling_lines(lines) if crashes else []
    failures = [
        _failure(crash, find_clues(crash, lines, telling, suspects), notes) for crash in crashes[: limits.OTHERS + 1]
    ]
    failure = failures[0] if failures else None
    stated = stated_versions(lines, in_errors, text)
    return Report(
        failure=failure,
        others=tuple(failures[1:]),
        stated=stated,
        python=environment.python_version(text),
        cuda=environment.cuda_version(text),
        gpus=environment.gpu_names(text),
        models=environment.model_names(text),
        text=text,
        missing=find_missing(failure, stated, text),
        notes=tuple(dict.fromkeys(notes)),
    )


def _find_suspects(lines: list[Line], text: str) -> tuple[list[Suspect], set[int]]:
    """The suspects, and the numbers of the lines that are part of an exception."""
    progress = [line.number for line in lines if PROGRESS.search(line.text)]
    suspects: list[Suspect] = []
    in_errors: set[int] = set()
    for stream in by_origin(lines):
        deaths = list(find_deaths(stream))
        suspects += map(from_death, deaths)
        traces = read_traces(as_cpython(stream))
        dumped = any(death.error.frames for death in deaths)
        for trace in traces:
            if (
                trace.errors[-1].type
                or trace.headed
                or (len(trace.errors[-1].frames) > 1 and not dumped)
                or len(trace.errors) > 1
            ):
                suspects.append(from_trace(trace, progress))
        spans = {number for trace in traces for number in range(trace.first.number, trace.last.number + 1)}
        in_errors |= {line.number for line in stream if line.number in spans}
    outside = [line for line in lines if line.number not in in_errors]
    quotes = list(find_quotes(outside, lines[0] if lines else None, text))
    suspects += (from_quote(quote, progress) for quote in quotes)
    return suspects, in_errors


def _failure(crash: Suspect, clues: tuple[str, ...], notes: list[str]) -> Failure:
    error, *chain = (_within_limits(error, notes) for error in (crash.error, *crash.chain))
    if len(chain) > limits.CHAIN:
        notes.append(f"A chain of more than {limits.CHAIN} exceptions lost its middle.")
        chain = chain[: limits.CHAIN // 2] + chain[-limits.CHAIN // 2 :]
    return Failure(error.type, error.message, error.frames, tuple(chain), crash.ranks, clues, fingerprint(error))


def _within_limits(error: Error, notes: list[str]) -> Error:
    message = "\n".join(error.message[: limits.MESSAGE_CHARS].split("\n")[: limits.MESSAGE_LINES])
    if message != error.message:
        notes.append(f"A message was cut to {limits.MESSAGE_LINES} lines or {limits.MESSAGE_CHARS:,} characters.")
    frames = error.frames
    if len(frames) > limits.FRAMES:
        notes.append(f"A traceback of more than {limits.FRAMES} frames lost its middle.")
        frames = frames[: limits.FRAMES // 2] + frames[-limits.FRAMES // 2 :]
    return replace(error, message=message, frames=frames)

"""Lines outside a traceback that help to explain it."""

import re

from triage.report import limits
from triage.report.clean.finder import Finder
from triage.report.clean.lines import Line
from triage.report.parse.progress import without_bar
from triage.report.root_cause.candidates import Occurrence, Priority

_CLUE_WORDS = (
    "] assertion `",
    "nccl warn",
    "token indices sequence length is longer",
    "is not compatible with the current pytorch",
    "none of the inputs have requires_grad",
    "compiled using numpy 1.x",
    "insufficient shared memory",
    "what(): ",
    "could not load bitsandbytes",
    "could not find the bitsandbytes",
    "server socket has failed",
)
_WARNING = re.compile(r"Warning: |\bWARN(?:ING)?\b|\bERROR\b|but it is not set yet")
_ROUTINE = re.compile(r"Sending process|OMP_NUM_THREADS|destroy_process_group|(?:Future|Deprecation|Resource)Warning")
_JUST_BEFORE = 6
_LONGEST = 500
_ENDING = 60
"""A line whose ending is in the failure's message is the failure's own line, and adds nothing."""


def find_clues(crash: Occurrence, lines: list[Line], finder: Finder, occurrences: list[Occurrence]) -> tuple[str, ...]:
    start = crash.start.number
    warnings = [line.text for line in lines[max(0, start - _JUST_BEFORE) : start] if _is_warning(line)]
    texts = [
        *(lines[number].text for number in finder.numbers(_CLUE_WORDS)),
        *warnings[-2:],
        *filter(None, (_says(other) for other in occurrences if other.error != crash.error)),
    ]
    # A kernel's assert is printed once for each thread.
    distinct: dict[str, str] = {}
    for text in (without_bar(text).strip()[:_LONGEST] for text in texts):
        if len(distinct) < limits.CLUES and text[-_ENDING:] not in crash.error.message:
            distinct.setdefault(re.sub(r"\d+", "", text), text)
    return tuple(distinct.values())


def _is_warning(line: Line) -> bool:
    is_warning = _WARNING.search(line.text) or line.prefix.level.startswith("WARN")
    return bool(is_warning and line.text) and not _ROUTINE.search(line.text)


def _says(other: Occurrence) -> str:
    """What another error adds, if anything: a signal, or an error that was caught on the way to this one."""
    first_line = other.error.message.partition("\n")[0]
    if other.priority in (Priority.TERMINATED, Priority.ABORTED) and other.error.type != "SIGTERM":
        return first_line
    return f"{other.error.type}: {first_line}" if other.priority == Priority.LOGGED and other.caught else ""

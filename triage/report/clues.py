"""Lines outside a traceback that help to explain it."""

import re

from triage.report import limits
from triage.report.lines import Line
from triage.report.suspects import Claim, Suspect

_TELLING = re.compile(
    r"Assertion `.{1,400}` failed|NCCL WARN|Token indices sequence length is longer|is not compatible with the current"
    r"|None of the inputs have requires_grad|compiled using NumPy 1\.x|insufficient shared memory|what\(\): "
    r"|Could not (?:load|find the) bitsandbytes|server socket has failed|No space left on device"
)
_WARNING = re.compile(r"Warning: |\bWARN(?:ING)?\b|\bERROR\b|but it is not set yet")
_ROUTINE = re.compile(
    r"Sending process|OMP_NUM_THREADS|destroy_process_group|FutureWarning|DeprecationWarning|ResourceWarning"
)
_JUST_BEFORE = 6
_LONGEST = 500


def telling_lines(lines: list[Line]) -> list[Line]:
    """The lines that explain a crash from anywhere in its log."""
    return [line for line in lines if _TELLING.search(line.text)]


def find_clues(crash: Suspect, lines: list[Line], telling: list[Line], suspects: list[Suspect]) -> tuple[str, ...]:
    start = crash.start.number
    before = [line for line in lines[max(0, start - _JUST_BEFORE) : start] if _is_warning(line)]
    deaths = (Claim.DIED, Claim.ABORTED)
    texts = [
        *(line.text for line in telling),
        *(line.text for line in before[-2:]),
        *(other.error.message for other in suspects if other.claim in deaths and other.error.type != "SIGTERM"),
    ]
    # A kernel's assert is printed once for each thread.
    distinct: dict[str, str] = {}
    for text in (text.strip()[:_LONGEST] for text in texts):
        if text not in crash.error.message:
            distinct.setdefault(re.sub(r"\d+", "", text), text)
    return tuple(distinct.values())[: limits.CLUES]


def _is_warning(line: Line) -> bool:
    is_warning = _WARNING.search(line.text) or line.prefix.level.startswith("WARN")
    return bool(is_warning and line.text) and not _ROUTINE.search(line.text)

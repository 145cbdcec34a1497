"""Signs that a job was at work, which tell an error that it survived from one that ended it."""

import re
from bisect import bisect
from dataclasses import dataclass

from triage.report.clean.finder import Finder
from triage.report.clean.lines import Line

STEP = re.compile(r"\d%\||\d ?(?:it/s|s/it|examples/s)|\bloss['\"]?(?: ?[=:] ?| )\d|\b(?:[Ss]tep|[Ii]ter)[ :=]{1,2}\d")

_BAR = re.compile(r" {0,3}\d{1,3}%\|[^|]{0,500}+\| *+[^\s\[]{1,40}+ \[[^\]]{0,400}+\]")
_STEP_WORDS = ("%|", "it/s", "s/it", "examples/s", "loss", "step", "iter")
_FINISHED = re.compile(
    r"(?i)train_runtime|\bcomplete(?:d\b|$|[.!])|\bfinished\b(?! with exit code [^0])|\bdone\b|\bsaved\b"
)


@dataclass(frozen=True)
class Progress:
    steps: tuple[int, ...]
    """The numbers of the lines that report a step."""
    finished: bool
    stops_short: bool
    """Whether the log ends in the middle of its work."""

    def between(self, start: int, end: int) -> int:
        return abs(bisect(self.steps, end) - bisect(self.steps, start))

    def after(self, line: Line) -> int:
        # Code blocks are pasted in any order.
        return 0 if line.fenced else len(self.steps) - bisect(self.steps, line.number)


def without_bar(text: str) -> str:
    """What a line says besides a progress bar. Text before a bar is its caption, unless nothing follows it."""
    if "%|" not in text:
        return text
    first, *rest = _BAR.split(text)
    return rest[-1] if rest and (rest[-1].strip() or first.rstrip().endswith(":")) else first


def before_bar(text: str) -> str:
    return _BAR.split(text, maxsplit=1)[0] if "%|" in text else text


def find_progress(lines: list[Line], finder: Finder) -> Progress:
    steps = tuple(number for number in finder.numbers(_STEP_WORDS) if STEP.search(lines[number].text))
    last = [line.text for line in lines[-10:] if line.text.strip("`")][-2:]
    finished = any(_FINISHED.search(text) or "100%" in text for text in last)
    return Progress(steps, finished, bool(last and STEP.search(last[-1])) and not finished)

"""Which of an ambiguous verdict's causes the report points to."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from triage.answer import Finding
from triage.kb.conditions import plain, wording
from triage.llm.model import Prompt, field
from triage.report import Report

_SHORTEST_QUOTE = 10
_RULES = """A crash has several possible causes. Say which one the reporter's words and code point to.
Reply with two lines:
CAUSE: its number, or none if nothing in the report tells them apart
QUOTE: the line of the report that shows it, copied exactly"""
_EXAMPLE = (
    """<report>
Saving worked until the scratch volume filled up last night.
OSError: cannot write checkpoint
</report>

Error: OSError: cannot write checkpoint
1. The folder is read-only.
2. The disk is full.
Which cause is it: 1, 2 or none?""",
    "CAUSE: 2\nQUOTE: Saving worked until the scratch volume filled up last night.",
)


@dataclass(frozen=True)
class Choice:
    entry: str
    quote: str
    """Taken from the report, not from the reply."""


def prompt(report: Report, candidates: Sequence[Finding]) -> Prompt:
    assert report.failure
    causes = [f"{number}. {candidate.title}. {candidate.cause}" for number, candidate in enumerate(candidates, 1)]
    numbers = ", ".join(str(number) for number in range(1, len(candidates) + 1))
    question = "\n".join([f"Error: {wording(report.failure)}", *causes, f"Which cause is it: {numbers} or none?"])
    return Prompt(_RULES, report.text, question, most_tokens=80, example=_EXAMPLE)


def read(reply: str, report: Report, candidates: Sequence[Finding]) -> Choice | None:
    """None when the model chose none, went outside the list, or has no line of the report to show for it."""
    number = re.fullmatch(r"([1-9])(?:[.)](?: \D.*)?)?", field(reply, "CAUSE"))
    if not number or int(number[1]) > len(candidates):
        return None
    line = _line_with(plain(field(reply, "QUOTE")).strip("\"'"), report)
    return Choice(candidates[int(number[1]) - 1].id, line) if line else None


def _line_with(quote: str, report: Report) -> str | None:
    assert report.failure
    # Every candidate fits the error's own words, so they are evidence for none.
    errors = [plain(f"{error.type}: {error.message}") for error in report.failure.errors]
    if len(quote) < _SHORTEST_QUOTE or any(quote in error or error in quote for error in errors):
        return None
    for line in map(plain, report.text.split("\n")):
        if (start := line.find(quote)) >= 0:
            return line if len(line) <= 200 else line[start : start + len(quote)]
    return None

"""A hypothesis for a crash that no entry explains."""

import re
from collections.abc import Sequence

from triage.kb.conditions import wording
from triage.llm.model import Prompt, field
from triage.redaction import redact
from triage.report import Failure, Report
from triage.tracker.related import Related

_MOST_WORDS = 70
_FEWEST_NEW_WORDS = 4
_RULES = """Suggest the most likely cause of a crash, from its error, its frames and the earlier issues listed.
Give no links and no commands. Reply with one line:
GUESS: one or two sentences, or none if the report does not show enough"""
_EXAMPLE = (
    """<report>
loss = total / len(batches)
ZeroDivisionError: division by zero
</report>

Error: ZeroDivisionError: division by zero
Frame: train.py in evaluate: loss = total / len(batches)
What is the likely cause?""",
    "GUESS: `batches` is probably empty in `evaluate`, so check that the evaluation split has rows.",
)
# A guess explains. It sends nobody anywhere, tells nobody to run anything, and does not speak as the verifier.
_FORBIDDEN = re.compile(
    r"://|www\.|@\w|#\d|\]\(|<[a-z!/@#]|\b[\w-]+\.(?:com|org|net|io|co|ai|dev|app|sh|me|xyz|ru|cn)\b"
    r"|\b(?:pip3?|uv|conda|apt|apt-get|npm|brew) (?:pip |-\S+ )*(?:install|add)\b|\b(?:curl|wget|sudo|rm -|chmod)"
    r"|\b(?:verified|reproduced|confirmed)\b",
    re.IGNORECASE,
)
_COMMON = "that this with from have been does must should which when there their error because likely probably"


def prompt(report: Report, related: Sequence[Related]) -> Prompt:
    assert report.failure
    question = f"{_grounds(report.failure, related)}\nWhat is the likely cause?"
    return Prompt(_RULES, report.text, question, most_tokens=110, example=_EXAMPLE)


def read(reply: str, report: Report, related: Sequence[Related]) -> str | None:
    """The guess, if it speaks of this failure, says more than the error does, and names no code that is not there."""
    assert report.failure
    guess = " ".join(re.split(r"(?<=[.!?]) +", field(reply, "GUESS"))[:2])
    grounds = _grounds(report.failure, related)
    known = f"{grounds}\n{report.text}"
    names = re.findall(r"[A-Za-z_]\w*", " ".join(guess.split("`")[1::2]))
    acceptable = (
        guess.endswith((".", "`"))
        and len(guess.split()) <= _MOST_WORDS
        and not _FORBIDDEN.search(guess)
        and all(name in known for name in names)
        and _words(guess) & _words(grounds) - _words("Error Frame Log Earlier issue reply")
        and len(_words(guess) - _words(wording(report.failure))) >= _FEWEST_NEW_WORDS
    )
    return redact(guess) if acceptable else None


def _grounds(failure: Failure, related: Sequence[Related]) -> str:
    frames = [frame for frame in (failure.own_frame, failure.library_frame) if frame]
    return "\n".join(
        [
            *(f"Error: {wording(error)}" for error in failure.errors[:3]),
            *(f"Frame: {frame.module or 'their code'} in {frame.function}: {frame.code}"[:300] for frame in frames),
            *(f"Log: {clue[:200]}" for clue in failure.clues[:2]),
            *(f"Earlier issue: {item.issue.title} (reply: {item.issue.reply or 'none'})" for item in related),
        ]
    )


def _words(text: str) -> set[str]:
    return set(re.findall(r"[a-z_]\w{3,}", text.lower())) - set(_COMMON.split())

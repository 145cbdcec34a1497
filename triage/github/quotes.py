"""Taking out of a comment what the reporter has since edited out of the issue, which may be a secret."""

import re

from triage.answer import Answer
from triage.redaction import REDACTED, redact
from triage.render.markdown import render
from triage.render.view import view_of

# The parts of a comment that repeat the report: the error, the reporter's own line, and what a model made of them.
_QUOTING_LINE = re.compile(
    r"^\*\*(?:Your code|In this repository's own code|Another crash|A model|In your script).*$", re.MULTILINE
)
_FENCE = re.compile(r"^(`{3,})(text|diff)\n(.*?)\n\1$", re.MULTILINE | re.DOTALL)
_INLINE = re.compile(r"`([^`\n]+)`")
_WORD = re.compile(r"\w{3,}")
_OUR_WORDS = "redacted user error with cell"


def without_removed_quotes(comment: str, answer: Answer, same_crash: bool) -> str:
    """A diff may be an entry's and not the reporter's, which can be told only while that entry still matches."""
    mark, _, text = comment.partition("\n")
    quotes = [code for line in _QUOTING_LINE.findall(text) for code in _INLINE.findall(line)]
    quotes += [code for _, language, code in _FENCE.findall(text) if language == "text" or same_crash]
    still_there = f"{answer.report.text}\n{render(view_of(answer))}\n{_OUR_WORDS}"
    gone = {word for quote in quotes for word in _WORD.findall(quote) if word not in still_there}
    return f"{mark}\n{redact(_WORD.sub(lambda word: REDACTED if word[0] in gone else word[0], text))}"

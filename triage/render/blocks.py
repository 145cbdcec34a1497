"""The few shapes that an answer is made of. Renderers treat all text in them as text, never as markup."""

import re
from dataclasses import dataclass
from typing import Literal

from triage.answer import Location
from triage.redaction import printable

# Words that GitHub or Slack would turn into a mention, a link or a reference. Neither does so inside code.
_LIVE_WORD = re.compile(r"@|://|www\.|#\d|\bGH-\d|mailto:", re.IGNORECASE)

Tone = Literal["plain", "good", "warning", "quiet", "heading"]


@dataclass(frozen=True)
class Span:
    text: str
    code: bool = False


@dataclass(frozen=True)
class Paragraph:
    label: tuple[Span, ...]
    """Shown in bold before the text."""
    text: tuple[Span, ...]
    tone: Tone = "plain"


@dataclass(frozen=True)
class CodeBlock:
    text: str
    language: Literal["diff", "python", "sh", "text"] = "text"


@dataclass(frozen=True)
class Links:
    """Addresses that triage vouches for: an entry's sources, never something that a reporter wrote."""

    label: str
    urls: tuple[str, ...]


@dataclass(frozen=True)
class Excerpt:
    """A line of the user's code with a caret under it, and the error that it raised. Only a terminal draws it."""

    location: Location | None
    error: str = ""


Block = Paragraph | CodeBlock | Links
BLANK = Paragraph((), ())


@dataclass(frozen=True)
class View:
    lead: tuple[Block, ...]
    folded: tuple[Block, ...] = ()
    """The proof and the alternatives, which a surface may put behind a click."""


def paragraph(label: str, text: str = "", tone: Tone = "plain") -> Paragraph:
    """Backticks mark code. Put a reporter's words through `quoted` first."""
    return Paragraph(_spans(label), _spans(text), tone)


def heading(title: str, name: str = "") -> Paragraph:
    return paragraph(title.rstrip("."), f"[{name}]" if name else "", "heading")


def _spans(text: str) -> tuple[Span, ...]:
    spans = []
    for number, part in enumerate(" ".join(printable(text).split()).split("`")):
        if number % 2 or not _LIVE_WORD.search(part):
            spans.append(Span(part, code=bool(number % 2)))
        else:
            spans.extend(Span(word, code=bool(_LIVE_WORD.search(word))) for word in re.split("( )", part))
    return tuple(span for span in spans if span.text)

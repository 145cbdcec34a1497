"""Slack's Block Kit. Text is escaped and marked `verbatim`, so that Slack finds no mention or link in it."""

import html
import re
from collections.abc import Iterable, Iterator
from typing import Any

from triage.quoting import shortened
from triage.redaction import printable
from triage.render.blocks import Block, CodeBlock, Links, Paragraph, Span, paragraph

Json = dict[str, Any]

# Slack takes 3,000 characters in a section, and 50 blocks or about 13,000 characters in a message.
_SECTION = 2900
_MOST_BLOCKS = 45
_MOST_CHARACTERS = 11_000
_PIECE = 500
"""Fits in a section even if every character has to be escaped."""
# Slack has no escape for emphasis or emoji, but leaves both alone inside code.
_STYLED_WORD = re.compile(r"(?<![^\W_])[*_~]|:[\w+-]+:")
_CUT = paragraph("", "The rest is too long for Slack. `triage explain` shows all of it.", "quiet")


def render_blocks(blocks: Iterable[Block]) -> list[Json]:
    """As many as fit in one message. A block is whole or absent, since half a fix would mislead."""
    rendered: list[Json] = []
    characters = 0
    for block in blocks:
        texts = _texts(block)
        characters += sum(map(len, texts))
        if characters > _MOST_CHARACTERS or len(rendered) + len(texts) > _MOST_BLOCKS:
            return [*rendered, *render_blocks([_CUT])]
        rendered += map(small_print if isinstance(block, Paragraph) and block.tone == "quiet" else _section, texts)
    return rendered


def summary(blocks: Iterable[Block]) -> str:
    """The line that a notification shows."""
    first = next(block for block in blocks if isinstance(block, Paragraph))
    return _escaped(shortened("".join(span.text for span in first.label or first.text), 150))


def small_print(markup: str) -> Json:
    return {"type": "context", "elements": [_markup(markup)]}


def _section(markup: str) -> Json:
    return {"type": "section", "text": _markup(markup)}


def _markup(text: str) -> Json:
    return {"type": "mrkdwn", "text": text, "verbatim": True}


def _texts(block: Block) -> list[str]:
    if isinstance(block, CodeBlock):
        # A zero-width space keeps backticks from closing the fence.
        lines = re.sub("`(?=`)", "`\u200b", printable(block.text)).splitlines(keepends=True)
        return [f"```\n{text.rstrip()}\n```" for text in _packed(piece for line in lines for piece in _pieces(line))]
    if isinstance(block, Links):
        links = (f"\n<{_escaped(url).replace('|', '%7C')}>" for url in block.urls if len(url) <= _PIECE)
        return _packed([f"*{_escaped(block.label)}*", *links])
    label = ["*", *_inline(block.label), "* "] if block.label else []
    return [text.strip() for text in _packed([*label, *_inline(block.text)])]


def _inline(spans: Iterable[Span]) -> Iterator[str]:
    for span in spans:
        for word in [span.text] if span.code else re.split("( )", span.text):
            if span.code or _STYLED_WORD.search(word):
                yield f"`{_escaped(shortened(word, _PIECE))}`"
            else:
                yield from _pieces(word)


def _pieces(text: str) -> Iterator[str]:
    return (_escaped(text[start : start + _PIECE]) for start in range(0, len(text), _PIECE))


def _packed(pieces: Iterable[str]) -> list[str]:
    texts = [""]
    for piece in pieces:
        if len(texts[-1]) + len(piece) > _SECTION:
            texts.append("")
        texts[-1] += piece
    return [text for text in texts if text.strip()]


def _escaped(text: str) -> str:
    return html.escape(text, quote=False)

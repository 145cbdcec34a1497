"""Splits cleaned text into the lines that the program meant to print, and sorts them by who printed them."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from triage.report.clean.prefixes import NO_PREFIX, Prefix, strip_all, strip_known
from triage.report.parse.syntax import ERROR_NAME, FRAME_LINE, GLUED_EXCEPTION, NAME

FENCE = "```"

_FENCE = re.compile(r"```++[\w+-]{0,12}+\s*+$|```++|^\s*+~~~[a-z]{0,12}$")
_RANK = re.compile(r"(?<=.)(?=\[(?:rank|default)\d{1,6}\]:)")
_STARTS_A_LINE = re.compile(
    r"(?=File [\"“][^\"”]{1,1000}+[\"”], line \d)"
    r"|(?=(?:Original |Exception Group )?Traceback \(most recent call last\):)(?<!Original )(?<!Group )"
    r"|(?<=most recent call last\):)"
    r"|(?=The above exception was the direct cause|During handling of the above exception)"
    r"|(?<=the following exception:)|(?<=another exception occurred:)"
)
_STARTS_A_NOTEBOOK_LINE = re.compile(
    rf"(?<= )(?={ERROR_NAME} ++Traceback \(most|Cell In ?\[\d|Input In \[\d|<ipython-input-"
    rf"|-{{1,6}}> \d|File [~/\w]\S{{1,400}}:\d)"
    r"|(?<= )(?<!File )(?=[~/]\S{1,400}\.py in )|(?<=most recent call last\))(?!:)"
    rf"|(?<= )(?<!except )(?={NAME}{ERROR_NAME}: )"
)
_ARROW = re.compile(r"-> \d{1,6} |call last\) ++(?=Cell|File|Input|[<~/])")
_LATER_LINE = re.compile(r"Error: |\.py:\d{1,6}, in |\.py in |-> \d")
_MARGIN = " \t|+>`"


class Line(NamedTuple):
    number: int
    text: str
    """Without its prefix."""
    prefix: Prefix
    fenced: bool
    """Whether it stands in a Markdown code block."""

    flattened: bool = False
    """Whether it was cut out of a longer line that had lost its newlines."""
    context: tuple[tuple[int, str], ...] = ()
    """On a frame's line, the numbered source that its layout showed."""

    def saying(self, text: str) -> "Line":
        return Line(self.number, text, self.prefix, self.fenced, self.flattened)


def split_lines(text: str, start: int, source: Prefix) -> list[Line]:
    """`start` numbers the first line. `source` is what is known of the file that holds the text."""
    lines: list[Line] = []
    fenced = False
    for prefix, piece, flattened in _pieces(strip_all(text.split("\n"))):
        fenced ^= piece == FENCE
        if source != NO_PREFIX:
            prefix = Prefix(
                source.origin + prefix.origin, source.rank if prefix.rank is None else prefix.rank, prefix.level
            )
        lines.append(Line(start + len(lines), piece.rstrip(), prefix, fenced, flattened))
    return lines


def by_origin(lines: Iterable[Line]) -> list[list[Line]]:
    """The lines of each process, which undoes the interleaving of ranks."""
    streams: dict[str, list[Line]] = {}
    for line in lines:
        streams.setdefault(line.prefix.origin, []).append(line)
    return list(streams.values())


def _pieces(stripped: list[tuple[Prefix, str]]) -> Iterator[tuple[Prefix, str, bool]]:
    for prefix, text in stripped:
        first, *glued = _RANK.split(text) if "]:" in text else [text]
        for owner, part in ((prefix, first), *map(strip_known, glued)):
            for index, between_fences in enumerate(_FENCE.split(part) if "``" in part or "~~~" in part else [part]):
                if index:
                    yield owner, FENCE, False
                if between_fences or not part:
                    pieces = _unglue(between_fences)
                    yield from ((owner, piece, len(pieces) > 1) for piece in pieces)


def _unglue(text: str) -> list[str]:
    """Split a line that holds several: a traceback after a progress bar, or a whole paste without its newlines."""
    arrow = _ARROW.search(text) if "-> " in text or "call last) " in text else None
    if arrow and _LATER_LINE.search(text, arrow.end()):
        pieces = _STARTS_A_NOTEBOOK_LINE.split(text)
        return [part for piece in pieces for part in _split_traceback(piece)]
    return _split_traceback(text)


def _split_traceback(text: str) -> list[str]:
    if ", line " not in text and "most recent call" not in text and "above exception" not in text:
        return [text]
    whole = FRAME_LINE.match(text)
    if whole and not whole["rest"].strip():
        return [text]
    pieces = [piece for piece in _STARTS_A_LINE.split(text) if piece]
    margin = "" if pieces[0].strip(_MARGIN) else pieces.pop(0)
    pieces[0] = margin + pieces[0]
    result = []
    for piece in filter(str.strip, pieces):
        frame = FRAME_LINE.match(piece)
        raised = GLUED_EXCEPTION.search(piece, frame.start("rest")) if frame else None
        result += [piece[: raised.start()], piece[raised.start() :]] if raised else [piece]
    return result

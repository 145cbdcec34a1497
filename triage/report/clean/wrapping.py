"""Undoes the line breaks that a terminal adds at its right edge, which tmux and some consoles copy with the text."""

import re
from itertools import pairwise

from triage.report.parse.syntax import FRAME_LINE, GLUED_EXCEPTION

_OPEN_FRAME = re.compile(r'(?m)^(.{0,100}?File "[^"\n]*+(?:"(?:,(?: (?:l(?:i(?:ne? ?)?)?)?)?)?)?)\n(.*)(?=\n(.*)|$)')
_FRESH_LINE = re.compile(r' *+(?:File "|Traceback \(|\[rank\d|```)|    ')
_SPLIT_FUNCTION = re.compile(
    r'(?m)^(.{0,100}?  File "[^"\n]*+", line \d++,?(?: i?| in [\w<]*+)?)\n(?!  )[\w>, <]{1,60}+\n {4}\S'
)
_BEFORE_FUNCTION = re.compile(r'(?m)^  File "[^"\n]{40,}+", line \d++, in ?\n(?=[\w<>]++\n {4}\S)')
_POWERSHELL_RECORD = re.compile(r"(?m)^At \S.{0,300} char:\d++\n(?:.*+\n){1,8}?.*NativeCommandError\n")
_POWERSHELL_WIDTH = 120
_DRAWN = re.compile(r"%\||[│─━]|[=*#-]{20}")
_USUAL_WIDTHS = (80, 100, 120, 132, 160, 200)
_NARROWEST = 40
_MOST_TRIES = 20


def unwrap(text: str) -> str:
    if "NativeCommandError" in text or len(set(map(len, _BEFORE_FUNCTION.findall(text)))) > 1:
        return _rejoin_words(_POWERSHELL_RECORD.sub("", text))
    width = _terminal_width(text)
    if not width:
        return text
    lines: list[list[str]] = []
    for line in text.split("\n"):
        if lines and len(lines[-1][-1]) == width and not _is_fresh(line):
            lines[-1].append(line)
        else:
            lines.append([line])
    return "\n".join(map("".join, lines))


def _rejoin_words(text: str) -> str:
    """PowerShell breaks lines between words: one was broken if the next word would not have fitted."""
    pieces = text.split("\n")
    width = max((len(piece) for piece in pieces if len(piece) <= _POWERSHELL_WIDTH and " " in piece), default=0)
    if not _BEFORE_FUNCTION.search(text) and any(len(piece) > _POWERSHELL_WIDTH for piece in pieces[1:]):
        return text
    lines = [[pieces[0]]]
    for last, piece in pairwise(pieces):
        was_full = width >= _USUAL_WIDTHS[0] - 10 and len(last) <= width <= len(last) + len(piece.partition(" ")[0])
        if was_full and not _is_fresh(piece) and piece[0] != " ":
            lines[-1].append(piece)
        else:
            lines.append([piece])
    return "\n".join(" ".join(part.rstrip() for part in line) for line in lines)


def _terminal_width(text: str) -> int | None:
    """A frame that is broken off, and that the next lines complete, shows where the edge was."""
    for match, _ in zip(_OPEN_FRAME.finditer(text), range(_MOST_TRIES), strict=False):
        first, second, third = match[1], match[2], match[3] or ""
        joined = first + second + (third if len(second) == len(first) else "")
        if len(first) >= _NARROWEST and 'File "' not in second and FRAME_LINE.match(joined, first.index('File "')):
            return len(first)
    for match in _SPLIT_FUNCTION.finditer(text):
        if len(match[1]) >= _NARROWEST:
            return len(match[1])
    return _longest_if_repeated(text)


def _longest_if_repeated(text: str) -> int | None:
    """No line passes the edge, which is at a usual column, and several that reach it go on in the next."""
    lines = text.split("\n")
    width = max(map(len, lines))
    if width not in _USUAL_WIDTHS:
        return None
    full = [(line, after) for line, after in pairwise(lines) if len(line) == width and not _DRAWN.search(line)]
    continued = {re.sub(r"\d", "", line) for line, after in full if not _is_fresh(after)}
    return width if len(continued) > 1 else None


def _is_fresh(line: str) -> bool:
    return not line or bool(_FRESH_LINE.match(line) or GLUED_EXCEPTION.match(line))

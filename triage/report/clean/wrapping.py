"""Undoes the line breaks that a terminal adds at its right edge, which tmux and some consoles copy with the text."""

import re

from triage.report.parse.syntax import FRAME_LINE, GLUED_EXCEPTION

_OPEN_FRAME = re.compile(r'(?m)^(.{0,100}?File "[^"\n]*+(?:"(?:,(?: (?:l(?:i(?:ne? ?)?)?)?)?)?)?)\n(.*)(?=\n(.*)|$)')
_FRESH_LINE = re.compile(r' *+(?:File "|Traceback \(|\[rank\d|```)|    ')
_NARROWEST = 40
_MOST_TRIES = 20


def unwrap(text: str) -> str:
    width = _terminal_width(text)
    if not width:
        return text
    lines: list[list[str]] = []
    for line in text.split("\n"):
        is_fresh = not line or _FRESH_LINE.match(line) or GLUED_EXCEPTION.match(line)
        if lines and len(lines[-1][-1]) == width and not is_fresh:
            lines[-1].append(line)
        else:
            lines.append([line])
    return "\n".join(map("".join, lines))


def _terminal_width(text: str) -> int | None:
    """A frame that is broken off, and that the next lines complete, shows where the edge was."""
    for match, _ in zip(_OPEN_FRAME.finditer(text), range(_MOST_TRIES), strict=False):
        first, second, third = match[1], match[2], match[3] or ""
        joined = first + second + (third if len(second) == len(first) else "")
        if len(first) >= _NARROWEST and 'File "' not in second and FRAME_LINE.match(joined, first.index('File "')):
            return len(first)
    return None

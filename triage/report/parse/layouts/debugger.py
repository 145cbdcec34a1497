"""VS Code's debugger, which prints the type, then the message, then the frames, usually from the innermost."""

import re
from collections.abc import Iterator

from triage.report.clean.lines import FENCE, Line
from triage.report.parse.syntax import FRAME_LINE, HEADER, LINK_LINE

_TITLE = re.compile(r"\s*+(?:Exception has occurred|发生异常): ([\w.]{1,200}+)")
_MOST_MESSAGE_LINES = 10


def is_in(text: str) -> bool:
    return "Exception has occurred: " in text or "发生异常: " in text


def rewrite(lines: list[Line]) -> Iterator[Line]:
    index = 0
    while index < len(lines):
        line = lines[index]
        index += 1
        title = _TITLE.match(line.text)
        if not title:
            yield line
            continue
        message: list[str] = []
        while index < len(lines) and len(message) < _MOST_MESSAGE_LINES and _is_message(lines[index].text):
            message.append(lines[index].text)
            index += 1
        frames, index = _frames(lines, index)
        last = lines[index - 1]
        yield line.saying(HEADER)
        yield from (last.saying(text) for frame in frames for text in frame)
        # Recent releases print the exception again after its frames.
        if not (frames and index < len(lines) and _is_message(lines[index].text)):
            yield from map(last.saying, (f"{title[1]}: " + "\n".join(message)).split("\n"))


def _is_message(text: str) -> bool:
    return text not in ("", FENCE) and not (FRAME_LINE.match(text) or LINK_LINE.match(text) or _TITLE.match(text))


def _frames(lines: list[Line], index: int) -> tuple[list[list[str]], int]:
    """Each frame with its source, from the outermost, and the index of the line after them."""
    frames: list[list[str]] = []
    while index < len(lines):
        text = lines[index].text
        if FRAME_LINE.match(text):
            frames.append([text])
        elif frames and text.startswith(" "):
            frames[-1].append(text)
        else:
            break
        index += 1
    outermost_first = bool(frames) and frames[0][0].endswith("<module>") and not frames[-1][0].endswith("<module>")
    return frames if outermost_first else frames[::-1], index

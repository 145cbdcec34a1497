"""rich and typer: frames in a box, with paths and messages wrapped to its width."""

import re
from collections.abc import Iterator

from triage.report.clean.lines import FENCE, Line
from triage.report.parse.syntax import EXCEPTION_LINE, HEADER, LINK_LINE, frame_text

_TOP = re.compile(r"\s*+[╭┌+][─-]++ ?Traceback \(most recent call last\)")
_BOTTOM = re.compile(r"\s*+[╰└+][─-]{4,}+[╯┘+]?$")
_ROW = re.compile(r"\s*+[│|] ?(.*)")
_LOCATION = re.compile(r"(?P<path>\S.{0,1000}?):(?P<line>\d{1,9}) ?in ?(?P<function>[\w.<>]{0,200})$")
_CELL = re.compile(r"in <(?:cell line: \d{1,9}|module)>:(\d{1,9})$")
_POINTER = re.compile(r"\s*+[❱>] ++\d{1,9}(.*)")
_NOT_A_LOCATION = re.compile(r"\s|[❱>╭│╰┌└|+]|$")
_MOST_WRAPS = 12


def is_in(text: str) -> bool:
    return "│" in text or "╯" in text or "- Traceback (most" in text


def rewrite(lines: list[Line]) -> Iterator[Line]:
    index = 0
    while index < len(lines):
        line = lines[index]
        if not (_TOP.match(line.text) or line.text.lstrip().startswith(("│", "╰"))):
            yield line
            index += 1
            continue
        start = index + bool(_TOP.match(line.text))
        end = start
        while end < len(lines) and (_ROW.match(lines[end].text) or not lines[end].text):
            end += 1
        frames = list(_frames(lines[start:end]))
        if start > index:
            yield line.saying(HEADER)
        yield from frames if frames or start > index else lines[start:end]
        if end < len(lines) and (bottom := _BOTTOM.match(lines[end].text)):
            message, index = _unwrap_message(lines, end + 1, len(bottom[0].strip()))
            yield from message
        else:
            index = max(end, index + 1)


def _frames(rows: list[Line]) -> Iterator[Line]:
    wrapped: list[str] = []
    for index, row in enumerate(rows):
        text = _inside(row)
        if cell := _CELL.match(text):
            yield row.saying(frame_text("<cell>", cell[1], ""))
        elif not _NOT_A_LOCATION.match(text):
            wrapped = [*wrapped[-_MOST_WRAPS:], text]
            location = _LOCATION.match("".join(wrapped))
            function_wrapped = text.endswith(" in") or text == "in"
            goes_on = function_wrapped and index + 1 < len(rows) and not _NOT_A_LOCATION.match(_inside(rows[index + 1]))
            if location and not goes_on:
                yield row.saying(frame_text(location["path"], location["line"], location["function"]))
                wrapped = []
            continue
        wrapped = []
        if pointer := _POINTER.match(text):
            yield row.saying("    " + pointer[1].replace("│", " ").strip())


def _inside(row: Line) -> str:
    match = _ROW.match(row.text)
    return match[1].rstrip("│|").rstrip() if match else ""


def _ends_its_line(last: str, following: str, width: int) -> bool:
    """A line was wrapped if the next word would not have fitted on it. Wide characters make that an estimate."""
    return len(last) + 1 + len(following.split()[0]) < width - 2


def _unwrap_message(lines: list[Line], start: int, width: int) -> tuple[list[Line], int]:
    if start >= len(lines) or not EXCEPTION_LINE.match(lines[start].text.lstrip()):
        return [], start
    parts = [lines[start].text.lstrip()]
    end = start + 1
    while end < len(lines) and end - start < 100:
        last, text = lines[end - 1].text.strip(), lines[end].text.strip()
        if (
            not text
            or text == FENCE
            or _TOP.match(text)
            or LINK_LINE.match(text)
            or lines[end].prefix != lines[start].prefix
        ):
            break
        parts.append(("\n" if _ends_its_line(last, text, width) else " ") + text)
        if len(last) == width and " " not in last:
            parts[-1] = text
        end += 1
    first, *rest = "".join(parts).split("\n")
    return [lines[start].saying(text) for text in (first, *rest)], end

"""pytest's long and short styles. The long one prints each location after its source, and after the error."""

import re
from collections.abc import Iterator

from triage.report.clean.lines import FENCE, Line
from triage.report.parse.syntax import EXCEPTION_LINE, HEADER, LINK_LINE, frame_text

_SIGN = re.compile(r"(?m)^\s{0,8}E {3}|\.py:\d{1,9}: in \S")
_TITLE = re.compile(r"\s*+_{3,}+ \S.{0,400} _{3,}$")
_SECTION = re.compile(r"\s*+[=-]{3,}+ \w")
_LOCATION = re.compile(
    r"\s*+(?P<path>\S{1,600}\.py|<[^<>]{1,80}>):(?P<line>\d{1,9}):(?: in (?P<function>\S++)| \w++)?$"
)
_ERROR = re.compile(r"\s{0,8}E(?: {3,}|$)(.*)")
_DEFINITION = re.compile(r"\s*+(?:async )?def (\w++)\(")
_POINTER = re.compile(r"\s*+>\s++(.*)")


def is_in(text: str) -> bool:
    return ("E   " in text or ": in " in text) and bool(_SIGN.search(text))


def rewrite(lines: list[Line]) -> Iterator[Line]:
    error: list[Line] = []
    function = code = ""
    in_test = False
    for line in lines:
        if raised := _ERROR.match(line.text):
            error.append(line.saying(raised[1] if error else _typed(raised[1])))
            continue
        if error and not line.text:
            continue
        location = _LOCATION.match(line.text)
        if location and not location["function"]:
            yield line.saying(frame_text(location["path"], location["line"], function))
            yield line.saying(f"    {code}")
            function = code = ""
        if error:
            yield from (*error, line.saying(FENCE))
            error = []
        if location and location["function"]:
            in_test = False
            yield line.saying(frame_text(location["path"], location["line"], location["function"]))
        elif _TITLE.match(line.text):
            in_test = True
            yield line.saying(HEADER)
        elif LINK_LINE.match(line.text):
            yield line
        elif definition := _DEFINITION.match(line.text):
            function = function or definition[1]
        elif pointer := _POINTER.match(line.text):
            code = pointer[1]
        elif not location:
            in_test = in_test and not _SECTION.match(line.text)
            if not in_test:
                yield line
    yield from error


def _typed(text: str) -> str:
    return text if EXCEPTION_LINE.match(text) else f"AssertionError: {text}"

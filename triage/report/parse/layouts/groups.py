"""Exception groups, which draw a margin around their members."""

import re
from collections.abc import Iterator

from triage.report.clean.lines import Line

FIRST_MEMBER = "+---- first member ----"
NEXT_MEMBER = "+---- next member ----"

_START = re.compile(r"\s*+[+|] (?:Exception Group Traceback|[\w.]{0,80}ExceptionGroup: )")
_DIVIDER = re.compile(r"\s*+(?:\+-)?\+-{8,}+(?: (\d++|\.\.\.) -++)?$")
_MARGIN = re.compile(r"\s*+[+|](?: |$)")


def is_in(text: str) -> bool:
    return "Exception Group" in text or "+----------------" in text


def rewrite(lines: list[Line]) -> Iterator[Line]:
    inside = False
    for line in lines:
        divider = _DIVIDER.match(line.text)
        if divider and divider[1]:
            inside = True
            yield line.saying(FIRST_MEMBER if divider[1] == "1" else NEXT_MEMBER)
            continue
        margin = _MARGIN.match(line.text)
        inside = bool(_START.match(line.text) or (inside and (margin or divider)))
        yield line.saying(line.text[margin.end() :]) if inside and margin else line

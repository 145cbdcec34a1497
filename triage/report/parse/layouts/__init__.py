"""Each layout rewrites its own lines as CPython would have printed them, and passes the rest through."""

from triage.report.clean.lines import Line
from triage.report.parse.layouts import debugger, groups, ipython, pytest, rich


def as_cpython(lines: list[Line]) -> list[Line]:
    text = "\n".join(line.text for line in lines)
    for layout in (debugger, groups, rich, pytest, ipython):
        if layout.is_in(text):
            lines = list(layout.rewrite(lines))
    return lines

"""Each layout rewrites its own lines as CPython would have printed them, and passes the rest through."""

from triage.report.clean.lines import Line
from triage.report.clean.text import Hide
from triage.report.parse.layouts import debugger, groups, ipython, pytest, rich


def as_cpython(lines: list[Line], hide: Hide) -> list[Line]:
    """`hide` redacts what rich had wrapped, which is whole only now."""
    text = "\n".join(line.text for line in lines)
    for layout in (debugger, groups, rich, pytest, ipython):
        if layout.is_in(text):
            seen = {line.text for line in lines} if layout is rich else None
            lines = list(layout.rewrite(lines))
            if seen:
                lines = [line if line.text in seen else line.saying(hide(line.text)) for line in lines]
    return lines

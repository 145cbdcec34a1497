"""The user's lines behind the places that the probe recorded."""

import linecache
from pathlib import Path

from triage.answer import Location
from triage.redaction import printable, redact
from triage.workspace import Workspace


def location_of(workspace: Workspace, path: str, line: int | None, function: str) -> Location | None:
    """The line's text is shown only for a file under the workspace's root."""
    if not path:
        return None
    file = workspace.inside(Path(path))
    if file is None:
        return Location(redact(printable(path)), line, function=function)
    code = redact(printable(source_lines(file, line or 0, line or 0))).strip()
    return Location(str(file.relative_to(workspace.root.resolve())), line, code, function)


def source_lines(file: Path, first: int, last: int) -> str:
    linecache.checkcache(str(file))
    return "".join(linecache.getlines(str(file))[max(first - 1, 0) : last])

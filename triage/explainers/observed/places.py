"""The user's lines behind the places that the probe recorded."""

from pathlib import Path

from triage.answer import Location
from triage.redaction import printable, redact
from triage.workspace import Workspace


def location_of(workspace: Workspace, path: str, line: int | None, function: str) -> Location | None:
    """The line's text is shown only for a file under the workspace's root."""
    if not path:
        return None
    file = workspace.inside(Path(path))
    shown = str(file.relative_to(workspace.root.resolve())) if file else path
    code = "".join(workspace.lines(Path(path), line or 0, line or 0)).strip()
    return Location(redact(printable(shown)), line, redact(printable(code)), function)

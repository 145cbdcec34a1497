"""The part that runs as a command: the line that a kernel executes, and the answer for one cell."""

import io
import json
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError
from rich.console import Console

from triage.errors import TriageError, describe
from triage.pipeline import Pipeline
from triage.render.terminal import show_answer
from triage.report import read_parts
from triage.settings import load_settings
from triage.workspace import Workspace
from triage.workspace.facts import FactsFile

_WIDTH = 100
_PAGE = (
    '<pre style="border-left: 3px solid #2e8b57; padding: 0.5em 1em; font-family: monospace; white-space: pre-wrap">'
    "<small>triage</small>\n{code}</pre>"
)


class _CellRequest(BaseModel):
    format: Literal[1]
    notebook: dict[str, Any]
    """The cells that have been run, in order, with the error of the last."""
    facts: Path
    shown: tuple[str, ...]
    """The warnings that are under the cell already."""


def answer_cell(request_json: bytes) -> dict[str, str]:
    """As a Jupyter MIME bundle. Empty when there is nothing to add to the traceback."""
    try:
        request = _CellRequest.model_validate_json(request_json)
    except ValidationError as error:
        raise TriageError(f"the kernel's request is not valid: {describe(error)}") from None
    observed = FactsFile(request.facts).read()
    observed = replace(observed, warnings=tuple(item for item in observed.warnings if item.name not in request.shown))
    python = observed.main.python if observed.main else None
    workspace = Workspace(Path.cwd(), python, ("ipykernel",), observed)
    report = read_parts([json.dumps(request.notebook).encode()], exact=True)
    answer = Pipeline(load_settings(verify=False)).explain(report, "notebook", workspace=workspace)
    if not (answer.matches or answer.context or answer.assistance):
        return {}
    coloured = Console(file=io.StringIO(), record=True, width=_WIDTH, color_system="standard", force_jupyter=False)
    plain = Console(file=io.StringIO(), record=True, width=_WIDTH, color_system=None, force_jupyter=False)
    for console in (coloured, plain):
        show_answer(answer, console, verbose=None)
    return {"text/html": coloured.export_html(code_format=_PAGE, inline_styles=True), "text/plain": plain.export_text()}

"""`triage mcp`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from triage.cli import options
from triage.errors import missing_extra


def mcp(
    python: Annotated[
        Path | None,
        typer.Option("--python", metavar="PATH", help="The project's interpreter. Default: the active one."),
    ] = None,
    allow_fix: Annotated[bool, typer.Option("--allow-fix", help="Also offer `fix`, which runs commands.")] = False,
    offline: options.Offline = None,
    kb: options.Kb = None,
) -> None:
    """Serve explain, check, when and libraries' source to a coding agent, over MCP on standard input and output."""
    if not find_spec("mcp"):
        raise missing_extra("the MCP server", "mcp")
    from triage.mcp import serve
    from triage.settings import load_settings

    serve(Path.cwd(), load_settings(python=python, offline=offline, kb=kb), allow_fix)

"""The `triage` command. Each command imports what it needs when it runs, to keep start-up short."""

import atexit
import gc
import inspect
import os
import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from triage.cli import cache, check, doctor, explain, fix, github, index, kb, mcp, notebook, releases, run, slack
from triage.cli.console import complain
from triage.errors import TriageError, refusal

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command()(explain.explain)
app.command(context_settings={"allow_interspersed_args": False})(run.run)
app.command()(check.check)
app.command(context_settings={"allow_interspersed_args": False})(fix.fix)
app.command()(releases.when)
app.command()(notebook.notebook)
app.command()(mcp.mcp)
app.command()(github.replay)
app.command(hidden=True)(github.action)
app.command()(slack.slack)
app.command()(doctor.doctor)
index.app.command()(releases.releases)
app.add_typer(cache.app, name="cache")
app.add_typer(kb.app, name="kb")
app.add_typer(index.app, name="index")


def _keep_summaries_whole(group: typer.Typer) -> None:
    """click cuts a summary at the edge of the screen, unless it is given one, which it then wraps."""
    for command in group.registered_commands:
        command.short_help = (inspect.getdoc(command.callback) or "").partition("\n")[0]
    for inner in group.registered_groups:
        assert inner.typer_instance
        inner.short_help = inner.typer_instance.info.help
        _keep_summaries_whole(inner.typer_instance)


_keep_summaries_whole(app)


def _show_version(wanted: bool) -> None:
    if wanted:
        from triage.version import VERSION

        print(f"triage {VERSION}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Answer crash reports from the ML training stack with fixes that have been run."""


def main() -> None:
    if sys.argv[1:2] == ["explain"]:
        # It is little more than its imports, whose objects never become garbage: collect seldom, and not at exit.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
    # As an exception, a termination unwinds through the code that stops repros and removes half-built environments.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    # Python sets a closed stream to None. What would be written to one is dropped.
    sys.stdout = sys.stdout or Path(os.devnull).open("w")  # noqa: SIM115
    sys.stderr = sys.stderr or Path(os.devnull).open("w")  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        app(prog_name="triage")
    except TriageError as error:
        complain(error)
        sys.exit(2)
    except ModuleNotFoundError as error:
        if error.name not in ("fcntl", "termios"):
            raise
        complain(TriageError("this command needs Linux or macOS; on Windows, use WSL"))
        sys.exit(2)
    except OSError as error:  # A folder that can't be written or a full disk is the caller's to fix too.
        complain(TriageError(refusal(error)))
        sys.exit(2)

"""`triage run`."""

import signal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from triage.cli import options
from triage.cli.console import complain, console, watching
from triage.errors import TriageError

if TYPE_CHECKING:
    from triage.pipeline import Pipeline


def run(
    command: Annotated[list[str], typer.Argument(metavar="-- COMMAND...")],
    verify: Annotated[bool, typer.Option("--verify", help="After a crash, also run the repro and its fixes.")] = False,
    runner: options.Runner = None,
    kb: options.Kb = None,
    yes: options.Yes = None,
) -> None:
    """Run a command, passing on its output and exit status, and explain it if it crashes."""
    from triage.pipeline import Pipeline
    from triage.settings import load_settings
    from triage.workspace.tee import run_teed

    pipeline = Pipeline(load_settings(verify=verify, runner=runner, kb=kb, yes=yes))
    try:
        status, output = run_teed(command)
    except OSError as error:
        complain(TriageError(f"{command[0]}: {error.strerror}"))
        raise typer.Exit(127 if isinstance(error, FileNotFoundError) else 126) from None
    if status not in (0, -signal.SIGINT, 128 + signal.SIGINT, -signal.SIGPIPE):
        if status < 0:
            output += f"\n{signal.strsignal(-status)}\n".encode()  # What a shell would have printed.
        try:
            _explain(pipeline, command, output)
        except Exception as error:  # Whatever happens to us, the job's own status must get through.
            complain(error)
    raise typer.Exit(status if status >= 0 else 128 - status)


def _explain(pipeline: "Pipeline", command: list[str], output: bytes) -> None:
    from triage.render.terminal import show_answer
    from triage.report import read_parts
    from triage.workspace import Workspace
    from triage.workspace.interpreter import interpreter_of

    report = read_parts([output])
    if report.failure:
        workspace = Workspace(Path.cwd(), interpreter_of(command[0]), tuple(command))
        with watching(pipeline.settings.yes) as observer:
            answer = pipeline.explain(report, command[0], workspace=workspace, observer=observer)
        show_answer(answer, console(stderr=True), after_output=True)

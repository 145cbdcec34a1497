"""`triage run`."""

import contextlib
import dataclasses
import os
import re
import shutil
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from triage.cli import options
from triage.cli.console import complain, console
from triage.errors import TriageError

if TYPE_CHECKING:
    from triage.pipeline import Pipeline
    from triage.report import Report


def run(
    command: Annotated[list[str], typer.Argument(metavar="-- COMMAND...")],
    verify: Annotated[bool, typer.Option("--verify", help="After a crash, also run the repro and its fixes.")] = False,
    runner: options.Runner = None,
    kb: options.Kb = None,
    yes: options.Yes = None,
) -> None:
    """Run a command, passing on its output and exit status, and explain it if it crashes."""
    from triage.cli.tee import run_teed
    from triage.pipeline import Pipeline
    from triage.settings import load_settings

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
    from triage.answer.terminal import show
    from triage.answer.view import view_of
    from triage.cli.explain import checked
    from triage.report import read_parts

    report = read_parts([output])
    if report.failure:
        answer = checked(pipeline, pipeline.diagnose(_with_installed_versions(report, command[0]), command[0]))
        print(file=sys.stderr)
        show(view_of(answer), console(stderr=True))


def _with_installed_versions(report: "Report", program: str) -> "Report":
    from triage.verify.environments import existing

    python = interpreter_of(program)
    with contextlib.suppress(TriageError):
        if python:
            missing = tuple(key for key in report.missing if key != "versions")
            return dataclasses.replace(report, stated=existing(python, isolated=False).versions, missing=missing)
    return report


def interpreter_of(program: str) -> Path | None:
    """The program if it is a Python, or the Python on its `#!` line. A shell script may start any, so it has none."""
    path = shutil.which(program)
    if path is None:
        return None
    with Path(path).open("rb") as file:
        start = file.read(512)
    # Installers write `#!/bin/sh` and name the interpreter on the next line when its path is long.
    lines = start.split(b"\n")[: 2 if b"'''exec'" in start else 1]
    named = os.fsdecode(b" ".join(lines)[2:]).split() if start.startswith(b"#!") else []
    for word in (path, *(word.strip("'\"") for word in named)):
        if re.fullmatch(r"python[\d.]*", Path(word).name) and (found := shutil.which(word)):
            return Path(found).absolute()
    return None

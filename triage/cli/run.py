"""`triage run`."""

import contextlib
import os
import re
import signal
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Annotated

import typer

from triage.cli import options
from triage.cli.console import complain, console, watching
from triage.errors import TriageError

if TYPE_CHECKING:
    from triage.answer import Answer
    from triage.pipeline import Pipeline
    from triage.settings import Settings
    from triage.workspace import Workspace
    from triage.workspace.job import Job

_NOT_CRASHES = (0, -signal.SIGINT, 128 + signal.SIGINT, -signal.SIGPIPE)
# Worth reading the log of a job that ended well. The probe has seen only its first steps.
_ODD_METRIC = re.compile(rb"""(?i)(loss|grad_norm)["']?(: ?|=)["']?(nan|inf|0(\.0*)?(?![\d.]))""")
_LOG_END = 20_000


def run(
    command: Annotated[list[str], typer.Argument(metavar="-- COMMAND...")],
    verify: Annotated[bool, typer.Option("--verify", help="After a crash, also run the repro and its fixes.")] = False,
    probe: Annotated[bool, typer.Option("--probe/--no-probe", help="Look inside the job's Python processes.")] = True,
    stop_on_warning: Annotated[
        bool, typer.Option("--stop-on-warning", help="End the job, with status 1, if it is training wrongly.")
    ] = False,
    verbose: options.Verbose = False,
    runner: options.Runner = None,
    kb: options.Kb = None,
    yes: options.Yes = None,
) -> None:
    """Run a command, warn if its first training steps go wrong, and explain it if it crashes."""
    from triage.settings import load_settings
    from triage.workspace.job import run_job

    if stop_on_warning and not probe:
        raise TriageError("--stop-on-warning needs the probe; leave out --no-probe")
    settings = load_settings(verify=verify, runner=runner, kb=kb, yes=yes)
    if missing := [folder for folder in settings.kb if not folder.expanduser().is_dir()]:
        raise TriageError(f"{missing[0]}: no such folder of entries")
    speaker = _Speaker(settings, command[0], verbose)
    try:
        job = run_job(
            command, attached=True, probe=probe, on_warning=lambda seen: speaker.warn(seen) and stop_on_warning
        )
    except OSError as error:
        if error.filename != command[0]:
            raise
        complain(TriageError(f"{command[0]}: {error.strerror}"))
        raise typer.Exit(127 if isinstance(error, FileNotFoundError) else 126) from None
    speaker.finish(job)
    if job.stopped or (stop_on_warning and speaker.warned and not job.status):
        raise typer.Exit(1)
    if job.status == -signal.SIGINT or -job.status in job.signalled:
        _die_of(-job.status)
    raise typer.Exit(job.status if job.status >= 0 else 128 - job.status)


class _Speaker:
    """Everything that triage says about one job. A healthy job never pays for loading the pipeline."""

    def __init__(self, settings: "Settings", source: str, verbose: bool) -> None:
        self.settings, self.source, self.verbose = settings, source, verbose
        self.warned: dict[str, str] = {}
        """The titles of the warnings shown so far, by id."""

    @cached_property
    def pipeline(self) -> "Pipeline":
        from triage.pipeline import Pipeline

        return Pipeline(self.settings)

    def warn(self, workspace: "Workspace") -> bool:
        """Show each new warning. True if there has been any."""
        observed = workspace.observed
        for alert in observed.warnings if observed else ():
            if observed and alert.name not in self.warned and not alert.precedes_crash:
                with _harmless():
                    from triage.report import Report

                    alone = replace(workspace, observed=replace(observed, warnings=(alert,)))
                    answer = self.pipeline.diagnose(Report(None), self.source, workspace=alone)
                    if answer.matches:
                        self.warned[alert.name] = answer.matches[0].title
                        self._show(answer)
        return bool(self.warned)

    def finish(self, job: "Job") -> None:
        earlier = list(self.warned.values())
        self.warn(job.workspace)
        with _harmless():
            if job.stopped:
                print("triage: stopped the job (--stop-on-warning)", file=sys.stderr)
                return
            if job.status not in _NOT_CRASHES and (report := job.report()).failure:
                with watching(self.settings.yes) as observer:
                    answer = self.pipeline.explain(report, self.source, workspace=job.workspace, observer=observer)
                self._show(answer)
            elif not self.warned and _ODD_METRIC.search(job.output[-_LOG_END:]):
                answer = self.pipeline.diagnose(job.report(), self.source, workspace=job.workspace)
                if answer.matches and not answer.failure:
                    self._show(answer)
            for title in earlier:  # By now the warning may be hours of output away.
                print(f"triage: warned above: {title}", file=sys.stderr)

    def _show(self, answer: "Answer") -> None:
        from triage.render.terminal import show_answer

        show_answer(answer, console(stderr=True), self.verbose, after_output=True)


@contextlib.contextmanager
def _harmless() -> Iterator[None]:
    """Whatever happens to triage, the job goes on and its own status gets through."""
    try:
        try:
            yield
        except Exception as error:
            complain(error)
        sys.stderr.flush()
    except (OSError, SystemExit):  # rich exits when a pipe has closed.
        # Python would try to write the rest at exit, and change the status to 120.
        sys.stderr = open(os.devnull, "w")  # noqa: PTH123, SIM115


def _die_of(number: int) -> None:
    """A shell stops a loop only if the command died of the signal. Status 130 tells it that Ctrl-C was handled."""
    import resource

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)

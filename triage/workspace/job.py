"""Running the user's command under the probe."""

import contextlib
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from triage.workspace.facts import FactsFile
from triage.workspace.interpreter import interpreter_of
from triage.workspace.model import Workspace
from triage.workspace.observed import Observed
from triage.workspace.output import Output
from triage.workspace.signals import Signals
from triage.workspace.tree import MARKER, end_tree

if TYPE_CHECKING:
    from triage.report import Report

PROBE = Path(__file__).parent / "probe"
_POLL_SECONDS = 0.2
_NOT_TEXT = bytes({*range(32)} - {*b"\a\b\t\n\r\x1b"})


@dataclass(frozen=True)
class Job:
    status: int
    """Negative for a signal."""
    output: bytes
    """The end of standard output and standard error."""
    workspace: Workspace
    timed_out: bool = False
    stopped: bool = False
    """`on_warning` ended it."""
    signalled: frozenset[int] = frozenset()
    """The signals that triage was sent while the job ran."""

    def report(self) -> "Report":
        """The output as `Pipeline.explain` takes it. Binary output is dropped, so that it can't hide a crash."""
        from triage.report import read_parts

        text = self.output.translate(None, _NOT_TEXT).decode(errors="ignore")
        if self.status < 0 and not (self.timed_out or self.stopped):
            text += f"\n{signal.strsignal(-self.status)}\n"  # What a shell would have printed.
        # The first bytes must not look like a file format's signature.
        return read_parts([f"$\n{text}".encode()], exact=True)


def run_job(
    command: Sequence[str],
    *,
    cwd: Path | None = None,
    variables: Mapping[str, str] | None = None,
    wrapper: Sequence[str] = (),
    attached: bool = False,
    timeout: float | None = None,
    probe: bool = True,
    extra: Path | None = None,
    scratch: Path | None = None,
    on_warning: Callable[[Workspace], bool] | None = None,
) -> Job:
    """Run a command to its end. Raises OSError if it can't be started.

    An `attached` job has triage's input, output, descriptors and signals, as in a bare run, and needs the main thread.
    Any other is only captured, and its whole tree is ended on return or on an exception. `wrapper` goes before the
    command, and must let it write under `scratch`, where the facts file is made, and read `PROBE`. `extra` is a module
    or package whose `install(probe)` runs in each interpreter. `on_warning` is called as soon as there are new
    warnings, and ends the job by returning True.
    """
    root = (cwd or Path.cwd()).absolute()
    with contextlib.ExitStack() as cleanup:
        folder = cleanup.enter_context(
            tempfile.TemporaryDirectory(prefix="triage-", dir=scratch, ignore_cleanup_errors=True)
        )
        facts = FactsFile(Path(folder, "facts.jsonl").absolute())
        environment = _environment(variables or {}, facts.path if probe else None, extra)
        if probe or not attached:
            environment[MARKER] = folder
        output = cleanup.enter_context(Output(attached))
        signals = cleanup.enter_context(Signals(command, output.resize)) if attached else None
        process = subprocess.Popen(
            [*wrapper, *command],
            cwd=cwd,
            env=environment,
            stdin=None if attached else subprocess.DEVNULL,
            stdout=output.ends[1],
            stderr=output.ends[2],
            close_fds=not attached,
            start_new_session=not attached,
        )
        if signals:
            signals.pass_to(process.pid)
        else:
            cleanup.callback(end_tree, process, folder, patience=0)
        output.start()

        def workspace(observed: Observed) -> Workspace:
            main = observed.main
            python = main.python if main else interpreter_of(command[0], environment.get("PATH"))
            return Workspace(root, python, tuple(command), observed if probe else None)

        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        warned, stopped, timed_out = 0, False, False
        while True:
            ended = _has_ended(process)
            if ended:
                output.finish()
            observed = facts.read()
            if on_warning and len(observed.warnings) > warned and not ended:
                warned = len(observed.warnings)
                stopped = on_warning(workspace(observed))
            if ended:
                break
            timed_out = time.monotonic() > deadline
            if stopped or timed_out:
                end_tree(process, folder, patience=10 if attached else 0)
        received = frozenset(signals.received if signals else ())
        return Job(process.returncode, output.kept(), workspace(observed), timed_out, stopped, received)


def _has_ended(process: "subprocess.Popen[bytes]") -> bool:
    try:
        process.wait(_POLL_SECONDS)
    except subprocess.TimeoutExpired:
        return False
    return True


def _environment(variables: Mapping[str, str], facts: Path | None, extra: Path | None) -> dict[str, str]:
    environment = dict(os.environ)
    with contextlib.suppress(OSError):  # In the C locale, Python sets this variable for itself.
        if b"\0LC_CTYPE=" not in b"\0" + Path("/proc/self/environ").read_bytes():
            environment.pop("LC_CTYPE", None)
    environment |= variables
    if facts:
        paths = [str(PROBE / "startup"), environment.get("PYTHONPATH")]
        environment |= {"PYTHONPATH": os.pathsep.join(filter(None, paths)), "TRIAGE_PROBE": str(facts)}
        environment.pop("TRIAGE_PROBE_EXTRA", None)
        if extra:
            environment["TRIAGE_PROBE_EXTRA"] = str(extra.absolute())
    return environment

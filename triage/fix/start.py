"""Starting a repair: the checks of the call, the sandbox and the scratch folder."""

import contextlib
import os
import shutil
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from triage.check import check
from triage.errors import TriageError
from triage.fix.loop import Loop
from triage.fix.rehearse import Setup, Stage
from triage.fix.result import Repair
from triage.fix.sandbox import UNPROTECTED
from triage.fix.scratch import scratch_folder
from triage.fix.sources import Sources
from triage.pipeline import Pipeline
from triage.settings import Settings, load_settings
from triage.verify.sandbox.bubblewrap import bubblewrap_problem
from triage.workspace.interpreter import interpreter_of

ROUNDS = 15
TIMEOUT = 900.0


def repair(
    command: Sequence[str],
    root: Path | None = None,
    settings: Settings | None = None,
    *,
    real_weights: bool = False,
    rounds: int = ROUNDS,
    timeout: float = TIMEOUT,
    confirm: Callable[[str], bool] = lambda question: False,
    progress: Callable[[str], None] = lambda step: None,
) -> Repair:
    """Rehearse `command` on a copy of the project in `root`, and edit the copy until it passes.

    The project is not written to: `Repair.apply` does that. `rounds` caps the rehearsals and `timeout` their seconds.
    `confirm` is asked only where there is no sandbox: before the first rehearsal, and before a model's patch is run.
    """
    root, settings = (root or Path.cwd()).resolve(), settings or load_settings()
    program = str(root / command[0]) if command and os.sep in command[0] else "".join(command[:1])
    if not shutil.which(program):
        raise TriageError(f"{command[0]}: no such command" if command else "give the command that trains")
    problem = bubblewrap_problem()
    if problem and not confirm(f"There is no sandbox: {problem}. {UNPROTECTED}. Go on?"):
        raise TriageError(f"nothing was run, since {problem}; install it, or give --yes to go on without a sandbox")
    deadline = time.monotonic() + timeout
    progress("Checking the files")
    checked = check(root=root, python=interpreter_of(program), cache_dir=settings.cache_dir, ignore=settings.muted)
    pipeline = Pipeline(settings.model_copy(update={"verify": False}))
    with scratch_folder() as scratch, contextlib.ExitStack() as overlays:
        stage = Stage(command, root, scratch, pipeline, not problem, deadline)
        loop = Loop(stage, checked, Sources(checked.files), rounds, overlays, confirm, progress)
        return loop.run(Setup(frozenset({"real-weights"} if real_weights else ())))

"""Packages that a fix needs, put in an overlay. The user's environment is never written to."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from triage.fix.rehearse import Rehearsal
from triage.verify.envs.environments import overlay
from triage.verify.envs.pins import resolve_pins
from triage.verify.observer import Observer
from triage.verify.result import NotRun


@contextlib.contextmanager
def pinned(
    requirements: Sequence[str], bare: Rehearsal, progress: Callable[[str], None]
) -> Iterator[tuple[tuple[str, ...], Path]]:
    """The exact requirements, and a folder for PYTHONPATH. `bare` ran without an overlay. Raises NotRun."""
    process, settings = bare.observed.main, bare.pipeline.settings
    if process is None:
        raise NotRun("The command's interpreter is not known.")
    pins = resolve_pins(requirements, bare.workspace.packages, settings, process.version.rpartition(".")[0])
    if not pins.moves:
        raise NotRun("It is installed already.")
    with overlay(pins.wheels, process.python, settings, Observer(progress, lambda _: settings.yes)) as folder:
        yield pins.requirements, folder

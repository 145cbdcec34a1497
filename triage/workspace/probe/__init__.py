"""The probe. It runs inside the user's interpreter (Python 3.9 or later) and needs nothing from triage.

It is loaded by path under the name `_triage_probe`, and appends facts to a file that `triage.workspace.facts` reads.
Until torch is imported it uses almost nothing from the standard library, since importing `json` or `random` first
would hide a file of that name in the user's project. No function of the probe is on the stack while the job's code
runs, so tracebacks are the same with and without it.
"""

from __future__ import annotations

import atexit
import os
import sys

from . import exceptions, journal
from .exceptions import record
from .imports import after_import
from .journal import guarded, write

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .hooks import Hooks

__all__ = ["after_import", "conclude", "guarded", "rearm", "record", "start", "write"]

_hooks: Hooks | None = None


def start(facts: str, extra: str = "") -> None:
    """Append to the file `facts` from now on. `extra` is the path of a module whose `install(probe)` is called."""
    started = bool(journal.path)
    journal.path = facts
    journal.describe_process()
    if started:
        return
    exceptions.install()
    atexit.register(_at_exit)
    after_import("torch", lambda _: rearm())
    if extra:
        _install(extra)


@guarded
def rearm() -> None:
    """Watch the next steps as if they were the first."""
    global _hooks
    if "torch" in sys.modules:
        from .hooks import Hooks

        if _hooks is None:
            journal.describe_process()
            _hooks = Hooks()
        _hooks.arm()


@guarded
def conclude() -> None:
    """Judge a run that ended before its first steps were over."""
    if _hooks:
        _hooks.conclude()


@guarded
def _at_exit() -> None:
    error = getattr(sys, "last_value", None)
    if error is not None:  # The job replaced `sys.excepthook`, or else this is recorded already.
        record(error)
    conclude()


@guarded
def _install(path: str) -> None:
    from importlib.util import module_from_spec, spec_from_file_location

    spec = spec_from_file_location("_triage_extra", os.path.join(path, "__init__.py") if os.path.isdir(path) else path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    module.install(sys.modules[__name__])

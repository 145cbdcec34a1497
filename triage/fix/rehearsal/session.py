"""What triage asked of this rehearsal, and the records that go back."""

from __future__ import annotations

import os
import sys
from importlib import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

ROOT = os.environ.get("TRIAGE_REHEARSAL_ROOT", "")
"""The project's copy, as the job sees it."""
HOST = os.environ.get("TRIAGE_REHEARSAL_HOST", "")
"""Links to the user's real files start with this."""
KEPT = os.environ.get("TRIAGE_REHEARSAL_KEPT", "")
"""A folder that lasts from one rehearsal to the next."""
MODES = frozenset(os.environ.get("TRIAGE_REHEARSAL_MODES", "").split())

probe: Any = None
in_trainer = 0
lacks_gpu_features = False
_written: set[tuple[object, ...]] = set()


def record(kind: str, **fields: object) -> None:
    """With the user's line that is running."""
    probe.write(kind, **fields, **import_module(f"{probe.__name__}.alerts").place())


def once(kind: str, **fields: object) -> None:
    key = (kind, *fields.values())
    if key not in _written:
        _written.add(key)
        probe.write(kind, **fields)


def left_out(what: str) -> None:
    """A setting that needs a GPU."""
    global lacks_gpu_features
    lacks_gpu_features = True
    once("left-out", what=what)


def fault(error: Exception) -> None:
    probe.journal.fault(error)


def give_up(why: str) -> NoReturn:
    """End the process where the job can't catch it."""
    probe.write("gave-up", why=why)
    leave(70)


def leave(status: int) -> NoReturn:
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        os._exit(status)

"""Noticing exceptions: those that end the process, and those that the job catches in order to print them."""

from __future__ import annotations

import sys

from .imports import after_import
from .journal import guarded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MOST_CAUGHT = 20
_caught: set[tuple[object, ...]] = set()
_last: tuple[object, ...] = ()
listeners: list[Any] = []
"""An extra module's functions, each called with an exception once it has been recorded."""


def install() -> None:
    # Libraries compare the two hooks to learn whether the program has set its own.
    is_default = sys.excepthook is sys.__excepthook__
    sys.excepthook = _recording(sys.excepthook)
    if is_default:
        sys.__excepthook__ = sys.excepthook
    after_import("traceback", _watch_formatting)


@guarded
def record(error: BaseException) -> None:
    """Write down the exception's frames and a summary of their values."""
    global _last
    key = (id(error), *_origin(error))
    if isinstance(error, Exception) and key != _last:
        _last = key
        from .crash import write_crash

        write_crash(error, caught=False)


@guarded
def _record_caught(error: object) -> None:
    if not isinstance(error, Exception) or len(_caught) >= _MOST_CAUGHT:
        return
    origin = _origin(error)
    if len(origin) > 1 and origin not in _caught and (id(error), *origin) != _last:
        _caught.add(origin)
        from .crash import write_crash

        write_crash(error, caught=True)


def _origin(error: BaseException) -> tuple[object, ...]:
    places: list[object] = [type(error).__name__]
    trace = error.__traceback__
    while trace:
        places.append((trace.tb_frame.f_code.co_filename, trace.tb_lineno))
        trace = trace.tb_next
    return tuple(places)


def _recording(hook: Any) -> Any:
    def excepthook(kind: Any, error: Any, trace: Any) -> None:
        record(error)
        hook(kind, error, trace)

    return excepthook


def _watch_formatting(traceback: Any) -> None:
    """DataLoader workers, process pools, `mp.spawn`, Hydra and `logging` all format an exception with this class."""
    original = traceback.TracebackException.__init__

    def __init__(self: Any, exc_type: Any, exc_value: Any, exc_traceback: Any, **options: Any) -> None:
        original(self, exc_type, exc_value, exc_traceback, **options)
        if exc_traceback is not None and options.get("_seen") is None:
            _record_caught(exc_value)

    traceback.TracebackException.__init__ = __init__

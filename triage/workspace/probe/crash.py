"""The record of one exception: its frames, and the values in them."""

from __future__ import annotations

import os
from itertools import islice

from . import exceptions, journal, tokenizers
from .objects import is_own, variables
from .values import Summariser

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import TracebackType
    from typing import Any

_MOST_CHAINED = 3
_MOST_FRAMES = 60
_LIBRARY_FRAMES = 8
_MOST_VARIABLES = 50
_NOT_DATA = {"module", "function", "builtin_function_or_method", "method"}


def write_crash(error: BaseException, caught: bool) -> None:
    summariser = Summariser()
    found = [summariser.summary(tokenizer) for tokenizer in tokenizers.loaded()[:4]]
    errors: list[dict[str, Any]] = []
    current: BaseException | None = error
    while current is not None and len(errors) < _MOST_CHAINED:
        errors.append({"type": type(current).__name__, "frames": _frames(current.__traceback__, summariser)})
        current = current.__cause__ or current.__context__
    journal.describe_process()
    journal.write("crash", caught=caught, errors=errors, tokenizers=found)
    for listener in exceptions.listeners:
        listener(error)


def _frames(trace: TracebackType | None, summariser: Summariser) -> list[dict[str, Any]]:
    """Values are kept for the user's own frames and the innermost few, which are summarised first."""
    traces = []
    while trace:
        traces.append(trace)
        trace = trace.tb_next
    frames = []
    for depth, trace in enumerate(reversed(traces[-_MOST_FRAMES:])):
        code = trace.tb_frame.f_code
        own = is_own(code.co_filename)
        frames.append(
            {
                "path": code.co_filename if code.co_filename.startswith("<") else os.path.abspath(code.co_filename),
                "line": trace.tb_lineno,
                "function": code.co_name,
                "own": own,
                "span": _span(trace),
                "values": _values(trace, summariser) if own or depth < _LIBRARY_FRAMES else {},
            }
        )
    return frames[::-1]


def _span(trace: TracebackType) -> tuple[int | None, ...] | None:
    """The first line, last line, first column and end column. Python has them from 3.11 on."""
    positions = getattr(trace.tb_frame.f_code, "co_positions", None)
    span = next(islice(positions(), trace.tb_lasti // 2, None), None) if positions and trace.tb_lasti >= 0 else None
    return span if span and None not in span else None


def _values(trace: TracebackType, summariser: Summariser) -> dict[str, Any]:
    frame = trace.tb_frame
    used = frame.f_code.co_names
    held = {**{name: frame.f_globals[name] for name in used if name in frame.f_globals}, **variables(frame)}
    is_module = frame.f_code.co_name == "<module>"
    names = [
        name
        for name, value in held.items()
        if type(name) is str and name.isidentifier() and not name.startswith("__") and (name in used or not is_module)
        if type(value).__name__ not in _NOT_DATA and not issubclass(type(value), type)
    ]
    found = {name: summariser.summary(held[name], used) for name in reversed(names[-_MOST_VARIABLES:])}
    # A string that is the key of a dict in this frame tells which column a loop had reached.
    keys = {key for summary in found.values() for key in summary.get("items", ())}
    for name, summary in found.items():
        if type(held[name]) is str and held[name] in keys:
            summary["key"] = held[name]
    return found

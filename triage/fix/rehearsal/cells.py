"""A notebook's crash, which the kernel catches, recorded as that of a script would be."""

from __future__ import annotations

import linecache
import sys
import traceback
from typing import TYPE_CHECKING, Any

from . import session
from .patching import Call, wrap

if TYPE_CHECKING:
    from .patching import Steps


def in_shell(module: Any) -> None:
    wrap(module.InteractiveShell, "showtraceback", _record)
    wrap(sys.modules["IPython.core.compilerop"].CachingCompiler, "cache", _name_cell)


def _name_cell(call: Call) -> Steps:
    yield
    source = call.get(3, "raw_code") or "".join(linecache.getlines(call.result))
    session.probe.write("cell", path=call.result, source=source)


def _record(call: Call) -> None:
    error = sys.exc_info()[1]
    if isinstance(error, Exception) and error.__traceback__:
        session.probe.record(error)
        lines = traceback.format_exception(type(error), error, error.__traceback__.tb_next)
        session.probe.write("cell-error", text="".join(lines)[-100_000:])

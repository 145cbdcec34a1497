"""The facts file: one JSON object per line, appended by every process of the job."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

FORMAT = 1
_MOST_FAULTS = 20
_ESCAPES = {code: f"\\u{code:04x}" for code in (*range(32), ord('"'), ord("\\"))}

path = ""
_described = 0
_faults = 0


def write(kind: str, /, **fields: object) -> None:
    """One `write` call on a file that is opened for it, so lines never mix and the job sees no new descriptor."""
    if _described != os.getpid():
        describe_process()
    line = _json({**fields, "format": FORMAT, "kind": kind, "pid": os.getpid()}) + "\n"
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        try:
            os.write(descriptor, line.encode("utf-8", "backslashreplace"))
        finally:
            os.close(descriptor)
    except OSError:
        pass


def describe_process() -> None:
    global _described
    _described = os.getpid()
    rank = os.environ.get("RANK", "")
    worker = getattr(sys.modules.get("torch.utils.data._utils.worker"), "_worker_info", None)
    distributed = sys.modules.get("torch.distributed")
    if distributed and hasattr(distributed, "get_rank") and distributed.is_initialized():
        rank = str(distributed.get_rank())
    write(
        "process",
        python=sys.executable,
        version=".".join(map(str, sys.version_info[:3])),
        cwd=os.getcwd(),
        path=[os.path.abspath(entry) for entry in sys.path if type(entry) is str],
        rank=int(rank) if rank.isdecimal() else None,
        worker=worker.id if worker else None,
        torch="torch" in sys.modules,
    )


def guarded(function: Callable[..., object]) -> Callable[..., None]:
    """The function, with its result dropped and any fault in it recorded instead of raised."""

    def call(*args: Any, **kwargs: Any) -> None:
        try:
            function(*args, **kwargs)
        except Exception as error:
            fault(error)

    return call


def fault(error: Exception) -> None:
    global _faults
    _faults += 1
    try:
        trace = error.__traceback__
        while trace and trace.tb_next:
            trace = trace.tb_next
        if trace and _faults <= _MOST_FAULTS:
            write("fault", type=type(error).__name__, path=trace.tb_frame.f_code.co_filename, line=trace.tb_lineno)
    except Exception:
        pass


def _json(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_json(str(key))}:{_json(item)}" for key, item in value.items()) + "}"
    if isinstance(value, (list, tuple)):
        return "[" + ",".join(map(_json, value)) + "]"
    if isinstance(value, str):
        return f'"{value.translate(_ESCAPES)}"'
    if isinstance(value, bool):
        return "true" if value else "false"
    return repr(value) if isinstance(value, (int, float)) and value - value == 0 else "null"

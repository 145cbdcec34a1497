"""Which of the project's files the job reads, and keeping its writes away from the real files behind links."""

from __future__ import annotations

import os
import sys

from . import session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SOURCES = (".py", ".ipynb", ".yaml", ".yml", ".json", ".sh")
_WRITING = os.O_WRONLY | os.O_RDWR


def watch() -> None:
    sys.addaudithook(_audit)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "open":
        return
    try:
        path, _, flags = arguments
        path = os.fspath(path)
        if flags & _WRITING:
            if flags & (os.O_TRUNC | os.O_APPEND):
                _unlink(path)
        elif path.endswith(_SOURCES) and "-packages" not in path:
            path = os.path.abspath(path)
            if path.startswith(session.ROOT + os.sep):
                session.once("read", path=path)
    except (OSError, TypeError, ValueError):
        pass


def _unlink(path: Any) -> None:
    """A file that is about to be replaced becomes the copy's own."""
    is_link = isinstance(path, (str, os.PathLike)) and os.path.islink(path)
    if is_link and os.fsdecode(os.readlink(path)).startswith(session.HOST) and os.path.isfile(path):
        os.unlink(path)


def in_torch(torch: Any) -> None:
    from .patching import wrap

    wrap(torch, "save", lambda call: _unlink(call.get(1, "f")))


def in_safetensors(module: Any) -> None:
    from .patching import wrap

    wrap(module, "save_file", lambda call: _unlink(call.get(1, "filename")))

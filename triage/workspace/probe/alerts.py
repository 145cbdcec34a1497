"""Reporting a silent failure, once, with the user's line."""

from __future__ import annotations

import os
from typing import Any

from . import journal
from .objects import own_frame


def place() -> dict[str, Any]:
    frame = own_frame()
    if frame is None:
        return {}
    path = frame.f_code.co_filename
    return {"path": os.path.abspath(path), "line": frame.f_lineno, "function": frame.f_code.co_name}


class Alerts:
    def __init__(self) -> None:
        self.raised: set[str] = set()
        self.learning_stopped = False
        self.last_place: dict[str, Any] = {}
        """Where the model was last called, for a verdict that is reached when the job has ended."""
        self.has_ended = False
        self.last_nan: dict[str, Any] = {}
        """The last input that held NaN, which is blamed only if the loss or the gradient then does."""

    def warn(self, name: str, /, **details: object) -> None:
        """`name` is the id of the entry that explains it, and `details` fill in that entry's values."""
        if name not in self.raised:
            self.raised.add(name)
            journal.describe_process()
            journal.write("warning", name=name, details=details, **(self.last_place if self.has_ended else place()))

    def stop(self, name: str, /, **details: object) -> None:
        """For a fault that stops all learning. What follows from it, such as a zero gradient, is not reported."""
        if not self.learning_stopped:
            self.learning_stopped = True
            self.warn(name, **details)

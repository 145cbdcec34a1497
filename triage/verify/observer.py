"""How a long run keeps its caller informed."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Observer:
    progress: Callable[[str], None] = lambda _: None
    confirm: Callable[[str], bool] = lambda _: True
    """Given the size and destination of a large download, says whether to go ahead."""


SILENT = Observer()

"""How a long run keeps its caller informed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Observer:
    progress: Callable[[str], None] = lambda _: None
    confirm: Callable[[str], bool] = lambda _: True
    """Given the size and destination of a large download, says whether to go ahead."""
    checking: Callable[[Sequence[str]], None] = lambda titles: None
    """Told of the findings that are about to be verified."""


SILENT = Observer()

"""What the two back ends have in common."""

import time
from dataclasses import dataclass
from typing import Protocol

from triage.errors import TriageError

Messages = list[dict[str, str]]


class ModelFailed(TriageError):
    """The model is absent, slow or broken. The message holds nothing that the model or its server wrote."""


class TooLong(ModelFailed):
    def __init__(self) -> None:
        super().__init__("the question does not fit the model's context")


@dataclass(frozen=True)
class Deadline:
    """One allowance of time for everything that is asked about one report."""

    seconds: float
    end: float

    @classmethod
    def after(cls, seconds: float) -> "Deadline":
        return cls(seconds, time.monotonic() + seconds)

    def left(self) -> float:
        """Raises once the time is up."""
        remaining = self.end - time.monotonic()
        if remaining <= 0:
            raise self.missed()
        return remaining

    def missed(self) -> ModelFailed:
        return ModelFailed(f"no reply within {self.seconds:g} s (the `llm_timeout` setting)")


@dataclass(frozen=True)
class Identity:
    name: str
    context: int | None
    """In tokens, where the back end says."""


class Backend(Protocol):
    def identify(self, deadline: Deadline) -> Identity: ...

    def complete(self, messages: Messages, most_tokens: int, deadline: Deadline) -> str: ...

"""What the two back ends have in common."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from triage.errors import TriageError

Messages = list[dict[str, str]]
Schema = dict[str, Any]
_T = TypeVar("_T")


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

    def within(self, work: Callable[[], _T]) -> _T:
        """In a thread, which is abandoned when the time is up. A socket's time-out does not bound a slow reply."""
        outcome: Future[_T] = Future()

        def run() -> None:
            try:
                outcome.set_result(work())
            except Exception as error:
                outcome.set_exception(error)

        threading.Thread(target=run, daemon=True).start()
        try:
            return outcome.result(self.left())
        except TimeoutError:
            raise self.missed() from None

    def missed(self) -> ModelFailed:
        return ModelFailed(f"no reply within {self.seconds:g} s (the `llm_timeout` setting)")


@dataclass(frozen=True)
class Identity:
    name: str
    context: int | None
    """In tokens, where the back end says."""


class Backend(Protocol):
    def identify(self, deadline: Deadline) -> Identity: ...

    def complete(self, messages: Messages, most_tokens: int, deadline: Deadline, schema: Schema | None) -> str:
        """`schema` is enforced only by a back end that can."""

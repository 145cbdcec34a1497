"""Running our code around a library's function, without showing in its tracebacks."""

from __future__ import annotations

import functools

from . import session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Generator
    from typing import Any

    Steps = Generator[None, None, None]


class Call:
    """A hook may change the arguments before the call, answer in its place, or change the result after it."""

    def __init__(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.args, self.kwargs = list(args), kwargs
        self.result: Any = None
        self.error: Exception | None = None
        self.is_answered = False

    def get(self, position: int, name: str) -> Any:
        return self.args[position] if position < len(self.args) else self.kwargs.get(name)

    def set(self, position: int, name: str, value: Any) -> None:
        if position < len(self.args):
            self.args[position] = value
        else:
            self.kwargs[name] = value

    def answer(self, result: Any = None, error: Exception | None = None) -> None:
        self.result, self.error, self.is_answered = result, error, True


def wrap(owner: Any, name: str, hook: Callable[[Call], Steps | None]) -> None:
    """`hook` runs first. If it is a generator, the call is made at its `yield`. Its own faults are only recorded."""
    held = vars(owner).get(name)
    if held is None:
        return
    original = held.__func__ if isinstance(held, classmethod) else held

    @functools.wraps(original)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        call, steps = Call(args, kwargs), None
        try:
            steps = hook(call)
        except Exception as error:
            session.fault(error)
        _advance(steps)
        try:
            if call.error:
                raise call.error
            if not call.is_answered:
                call.result = original(*call.args, **call.kwargs)
        except BaseException as error:
            if steps:
                steps.close()
            hide_frame(error)
            raise
        _advance(steps)
        return call.result

    setattr(owner, name, classmethod(wrapper) if isinstance(held, classmethod) else wrapper)


def hide_frame(error: BaseException) -> None:
    """Call it before a bare `raise`. Python 3.10 and earlier show the frame all the same."""
    error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next


def _advance(steps: Steps | None) -> None:
    try:
        if steps:
            next(steps, None)
    except Exception as error:
        session.fault(error)

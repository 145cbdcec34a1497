"""Talking to the person at the terminal. Answers go to standard output and everything else to standard error."""

import contextlib
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

from triage.verify.observer import Observer

if TYPE_CHECKING:
    from rich.console import Console

_WIDEST = 110


def console(stderr: bool = False) -> "Console":
    from rich.console import Console

    made = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    made.width = min(made.width, _WIDEST) if made.is_terminal else _WIDEST
    return made


def complain(error: Exception) -> None:
    from triage.report import printable, redact

    print(f"triage: {redact(printable(str(error)))}", file=sys.stderr)


@contextlib.contextmanager
def watching(yes: bool) -> Iterator[Observer]:
    """Live progress on a terminal. Anywhere else, only a large download is announced."""
    if not sys.stderr.isatty():

        def announce(download: str) -> bool:
            print(f"{download}.", file=sys.stderr)
            return True

        yield Observer(confirm=announce)
        return

    from rich.prompt import Confirm
    from rich.text import Text

    screen = console(stderr=True)
    with screen.status("Starting") as status:

        def confirm(download: str) -> bool:
            if yes or not sys.stdin.isatty():
                screen.print(f"{download}.")
                return True
            status.stop()
            try:
                return Confirm.ask(Text(f"{download}?"), console=screen, default=True)
            finally:
                status.start()

        yield Observer(lambda step: status.update(Text(step.replace("`", ""))), confirm)

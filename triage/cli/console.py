"""Talking to the person at the terminal. Answers go to standard output and everything else to standard error."""

import contextlib
import sys
from collections.abc import Iterator, Sequence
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
    from triage.redaction import printable, redact

    print(f"triage: {redact(printable(str(error)))}", file=sys.stderr)


@contextlib.contextmanager
def watching(yes: bool, quiet: bool = False) -> Iterator[Observer]:
    """Live progress on a terminal. Anywhere else, only the diagnosis (unless `quiet`) and a large download."""

    def checking(titles: Sequence[str]) -> None:
        if not quiet:
            console(stderr=True).print(f"Checking: {' Or: '.join(titles).replace('`', '')}", style="dim")

    def announce(download: str) -> bool:
        print(f"{download}.", file=sys.stderr)
        return True

    if not sys.stderr.isatty():
        yield Observer(confirm=announce, checking=checking)
        return

    from rich.prompt import Confirm
    from rich.text import Text

    screen = console(stderr=True)
    status = screen.status("")
    diagnosis = Text()

    def remember(titles: Sequence[str]) -> None:
        diagnosis.plain = f"Checking: {' Or: '.join(titles).replace('`', '')}\n"
        progress("Starting")

    def progress(step: str) -> None:
        status.update(diagnosis + Text(step.replace("`", ""), "dim"))
        status.start()

    def confirm(download: str) -> bool:
        if yes or not sys.stdin.isatty():
            screen.print(f"{download}.")
            return True
        status.stop()
        return Confirm.ask(Text(f"{download}?"), console=screen, default=True)

    try:
        yield Observer(progress, confirm, remember)
    finally:
        status.stop()

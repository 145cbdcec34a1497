"""Standard input as a report. It may be closed, or a pipe that never ends, such as that of `tail -f`."""

import io
import select
import sys
import time

from triage.errors import TriageError

NAME = "standard input"
_QUIET_SECONDS = 5


class Stdin(io.RawIOBase):
    """Ctrl-C ends the input instead of the program, once there is something to explain."""

    def __init__(self) -> None:
        if sys.stdin is None:
            raise TriageError(f"{NAME} is closed")
        self._source = sys.stdin.buffer
        self._hint_at: float | None = time.monotonic() + _QUIET_SECONDS
        self._started = self._ended = False

    def read(self, size: int = -1, /) -> bytes:
        if self._ended:
            return b""
        try:
            self._hint_if_slow()
            data: bytes = self._source.read1(size)  # type: ignore[union-attr]
        except KeyboardInterrupt:
            if not self._started:
                raise
            data = b""
        self._started, self._ended = True, not data
        return data

    def _hint_if_slow(self) -> None:
        if self._hint_at is None or sys.platform == "win32" or not sys.stderr.isatty():
            return
        wait = self._hint_at - time.monotonic()
        if wait <= 0 or not select.select([self._source], [], [], wait)[0]:
            print(f"Reading {NAME} until it ends. Ctrl-C explains what has arrived.", file=sys.stderr)
            self._hint_at = None

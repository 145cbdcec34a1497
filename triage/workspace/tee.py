"""Running a command as if nothing stood between it and the terminal, while keeping the end of its output."""

import contextlib
import os
import pty
import select
import signal
import subprocess
import termios
import tty
from collections.abc import Iterator, Sequence

KEPT_BYTES = 16 << 20
_POLL_SECONDS = 0.2
_FORWARDED = (signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2)
# What can be waiting in two pipes when the command ends. Anything later comes from a process that it left behind.
_LAST_BYTES = 2 << 20


def run_teed(command: Sequence[str]) -> tuple[int, bytes]:
    """The exit status, negative for a signal, and the last KEPT_BYTES of both streams."""
    channels = {target: _channel(target) for target in (1, 2)}
    try:
        process = subprocess.Popen(command, stdout=channels[1][1], stderr=channels[2][1])
    finally:
        for _, writer in channels.values():
            os.close(writer)
    kept = bytearray()
    with _signals_passed_to(process):
        for chunk in _relay({reader: target for target, (reader, _) in channels.items()}, process):
            kept += chunk
            if len(kept) > 2 * KEPT_BYTES:
                del kept[:-KEPT_BYTES]
        return process.wait(), bytes(kept[-KEPT_BYTES:])


def _channel(target: int) -> tuple[int, int]:
    """A terminal for a terminal, so that colours and progress bars behave as they would have."""
    if not os.isatty(target):
        return os.pipe()
    reader, writer = pty.openpty()
    tty.setraw(writer)
    termios.tcsetwinsize(writer, termios.tcgetwinsize(target))
    return reader, writer


def _relay(targets: dict[int, int], process: "subprocess.Popen[bytes]") -> Iterator[bytes]:
    after_exit = 0
    while targets and after_exit < _LAST_BYTES:
        ended = process.poll() is not None
        ready = select.select(list(targets), [], [], 0 if ended else _POLL_SECONDS)[0]
        if ended and not ready:
            return
        for reader in ready:
            chunk = b""
            with contextlib.suppress(OSError):  # A terminal that has closed reads as an error.
                chunk = os.read(reader, 1 << 16)
            if not (chunk and _write(targets[reader], chunk)):
                os.close(reader)
                del targets[reader]
            after_exit += len(chunk) if ended else 0
            yield chunk


def _write(target: int, data: bytes) -> bool:
    """False once nobody is reading."""
    try:
        while data:
            select.select([], [target], [])
            data = data[os.write(target, data) :]
    except OSError:
        return False
    return True


@contextlib.contextmanager
def _signals_passed_to(process: "subprocess.Popen[bytes]") -> Iterator[None]:
    def forward(number: int, _: object) -> None:
        # At a terminal, Ctrl-C has reached the command already.
        if number != signal.SIGINT or not any(map(os.isatty, (0, 1, 2))):
            process.send_signal(number)

    previous = {number: signal.signal(number, forward) for number in (*_FORWARDED, signal.SIGINT)}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)

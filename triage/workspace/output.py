"""Keeping the end of a job's output, while it goes where it would have gone."""

import contextlib
import os
import pty
import select
import stat
import subprocess
import termios
import threading
import tty
from typing import Self

KEPT_BYTES = 16 << 20
# What can be waiting in two pipes when the command ends. Anything later comes from a process that it left behind.
_LAST_BYTES = 2 << 20


class Output:
    """`ends` has the job's standard output and error. None leaves it triage's own."""

    def __init__(self, attached: bool) -> None:
        self.ends: dict[int, int | None] = {1: None, 2: None}
        self._targets: dict[int, int | None] = {}
        """For each end that triage reads, where its bytes go."""
        self._files: list[tuple[int, int]] = []
        self._kept = bytearray()
        self._thread = threading.Thread(target=self._relay, daemon=True)
        self._finishing, self._finish = os.pipe()
        if not attached:
            reader, self.ends[1] = os.pipe()
            self._targets[reader] = None
        else:
            self.ends[1] = self._end_for(1)
        # Two streams to one place share a channel, which keeps their order.
        self.ends[2] = self.ends[1] if not attached or _same_place(1, 2) else self._end_for(2)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.finish()
        self._close_ends()
        for reader, target in self._targets.items():
            if target is not None and not _is_closed(reader):
                _hand_over(reader, target)
        for descriptor in (*self._targets, *(file for file, _ in self._files), self._finishing, self._finish):
            os.close(descriptor)

    def start(self) -> None:
        """Call when the job has its ends."""
        self._close_ends()
        self._thread.start()

    def finish(self) -> None:
        """Pass on what the job wrote before it ended."""
        if self._thread.is_alive():
            os.write(self._finish, b".")
            self._thread.join()

    def kept(self) -> bytes:
        parts = [bytes(self._kept[-KEPT_BYTES:])]
        for file, start in self._files:
            with contextlib.suppress(OSError):
                parts.append(os.pread(file, KEPT_BYTES, max(start, os.fstat(file).st_size - KEPT_BYTES)))
        return b"\n".join(filter(None, parts))

    def resize(self) -> bool:
        """Give the job's terminals the size of the real ones. True if that changed any."""
        changed = False
        for reader, target in list(self._targets.items()):
            with contextlib.suppress(OSError, termios.error):
                if target is not None and termios.tcgetwinsize(reader) != (size := termios.tcgetwinsize(target)):
                    termios.tcsetwinsize(reader, size)
                    changed = True
        return changed

    def _end_for(self, target: int) -> int | None:
        """A terminal for a terminal and a pipe for a pipe. A file or a device is left to the job, errors and all."""
        if os.isatty(target):
            reader, writer = pty.openpty()
            tty.setraw(writer)
            termios.tcsetwinsize(writer, termios.tcgetwinsize(target))
        else:
            status = os.fstat(target)
            if stat.S_ISCHR(status.st_mode) or _is_closed(target):
                return None
            if stat.S_ISREG(status.st_mode):
                with contextlib.suppress(OSError):
                    self._files.append((os.open(f"/proc/self/fd/{target}", os.O_RDONLY), status.st_size))
                    return None
            reader, writer = os.pipe()
        self._targets[reader] = target
        return writer

    def _close_ends(self) -> None:
        for end in set(self.ends.values()):
            if end is not None:
                os.close(end)
        self.ends = {}

    def _relay(self) -> None:
        after_exit = 0
        while self._targets and after_exit < _LAST_BYTES:
            ready = select.select([*self._targets, self._finishing], [], [], 0.1)[0]
            if ready == [self._finishing]:
                return
            for reader, target in list(self._targets.items()):
                is_open = target is None or not _is_closed(target)
                if reader in ready:
                    chunk = _read(reader)
                    is_open = bool(chunk) and (target is None or _write(target, chunk))
                    after_exit += len(chunk) if self._finishing in ready else 0
                    self._kept += chunk
                if not is_open:  # The job's next write fails, as it would have.
                    del self._targets[reader]
                    os.close(reader)
            if len(self._kept) > 2 * KEPT_BYTES:
                del self._kept[:-KEPT_BYTES]


def _same_place(first: int, second: int) -> bool:
    return os.path.samestat(os.fstat(first), os.fstat(second))


def _is_closed(descriptor: int) -> bool:
    """Whether the other end has gone, and left nothing to read."""
    poll = select.poll()
    poll.register(descriptor, select.POLLIN)
    events = sum(event for _, event in poll.poll(0))
    return bool(events & (select.POLLERR | select.POLLHUP)) and not events & select.POLLIN


def _hand_over(reader: int, target: int) -> None:
    """A process that the job left in the background still writes here, so `cat` carries on until it has finished."""
    with contextlib.suppress(OSError):
        command = ["/bin/sh", "-c", "exec 3<&0; cat <&3 &"]
        subprocess.run(command, stdin=reader, stdout=target, stderr=subprocess.DEVNULL, start_new_session=True)


def _read(reader: int) -> bytes:
    try:
        return os.read(reader, 1 << 16)
    except OSError:  # A terminal that has closed reads as an error.
        return b""


def _write(target: int, data: bytes) -> bool:
    """False once nobody is reading."""
    while data:
        try:
            data = data[os.write(target, data) :]
        except BlockingIOError:
            select.select([], [target], [])
        except OSError:
            return False
    return True

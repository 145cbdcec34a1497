"""Cuts a long log down to its head, its tail and the lines around each sign of trouble, in one pass."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain
from typing import Any

from triage.report import limits

GAP = b"\n[...]\n"

_MARKERS = (
    # Exceptions
    rb"most recent call|[a-zA-Z](?:Error|Exception)(?:\x1b\[[0-9;]*m)*: |: error: "
    # Signals, as shells and launchers report them
    rb"|Killed|Segmentation fault|[Bb]us error|Illegal instruction|core dumped|terminate called|Fatal Python"
    rb"|(?:exit|return) ?code[ :=]+(?:-[0-9]|1[34][0-9])|Signal [0-9]+ \(SIG|(?:Caught|on|with) signal"
    # Schedulers, NCCL and CUDA kernels
    rb"|CANCELLED AT|oom[-_]kill|Out Of Memory|memory limit|Node failure|[Ww]atchdog (?:caught|got)|NCCL WARN"
    rb"|Assertion `|Check failed: |[Kk]ernel (?:crashed|died)|KeyboardInterrupt|can't open file"
    # Versions
    rb"|[Vv]ersion: [0-9]|Unsloth 20"
)
_BEFORE = 48 * limits.KIB
_AFTER = 16 * limits.KIB
_DIGITS = b"0123456789"
_COPIES = 16
"""How many places are kept for one line that keeps coming back with other numbers."""
_MOST_KINDS = 50_000


@cache
def _markers() -> Any:
    import re2  # Only long logs need it. Its automaton finds all the markers in one pass.

    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    return re2.compile(_MARKERS, options)


def condense(chunks: Iterable[bytes]) -> tuple[bytes, list[str]]:
    """All of a short input. For a long one, what is worth reading, and a note which says so."""
    chunks = iter(chunks)
    start = bytearray()
    for chunk in chunks:
        start += chunk
        if len(start) > limits.HEAD_BYTES + limits.TAIL_BYTES:
            break
    else:
        return bytes(start), []
    selection = _Selection()
    selection.keep(0, bytes(start[: limits.HEAD_BYTES]))
    buffer, offset, scanned = b"", 0, limits.HEAD_BYTES - _AFTER
    for chunk in chain([bytes(start)], chunks):
        buffer += chunk
        # The last bytes may turn out to be the tail. Its start is scanned too, in case a traceback straddles it.
        limit = len(buffer) - limits.TAIL_BYTES + _BEFORE
        if limit - (scanned - offset) < limits.MIB:
            continue
        selection.scan(buffer, offset, scanned - offset, limit)
        scanned = offset + limit
        buffer, offset = buffer[limit - 2 * _BEFORE :], offset + limit - 2 * _BEFORE
    tail = len(buffer) - limits.TAIL_BYTES
    selection.scan(buffer, offset, scanned - offset, tail + _BEFORE)
    kept = selection.joined(offset + tail, buffer[tail:])
    size = (offset + len(buffer)) / limits.MIB
    notes = [f"Of {size:,.0f} MiB, the start, the end and the lines around each error were read."]
    if selection.overflowed:
        notes.append("The log holds too many errors to read them all: the earliest and the latest were read.")
    return kept, notes


class _Selection:
    """Pieces of a log by offset. Once there are too many, the earliest stay and the latest push out the rest."""

    def __init__(self) -> None:
        self.early: list[tuple[int, bytes]] = []
        self.late: deque[tuple[int, bytes]] = deque()
        self.early_size = self.late_size = self.end = 0
        self.seen: Counter[int] = Counter()
        self.overflowed = False

    def scan(self, buffer: bytes, offset: int, start: int, limit: int) -> None:
        for at, kind in _hits(buffer, start, limit):
            if len(self.seen) > _MOST_KINDS:
                self.seen.clear()
            self.seen[kind] += 1
            if self.seen[kind] <= _COPIES and offset + at + _AFTER // 2 > self.end:
                reach = _BEFORE if self.seen[kind] == 1 else _BEFORE // 8
                begin = max(at - reach, self.end - offset, 0)
                self.keep(offset + begin, buffer[begin : at + min(reach, _AFTER)])

    def keep(self, offset: int, piece: bytes) -> None:
        self.end = max(self.end, offset + len(piece))
        if self.early_size < limits.HEAD_BYTES + limits.EXCERPT_BYTES // 2:
            self.early.append((offset, piece))
            self.early_size += len(piece)
            return
        self.late.append((offset, piece))
        self.late_size += len(piece)
        while self.late_size > limits.EXCERPT_BYTES // 2:
            self.late_size -= len(self.late.popleft()[1])
            self.overflowed = True

    def joined(self, tail_offset: int, tail: bytes) -> bytes:
        kept = bytearray()
        end = 0
        for offset, piece in (*self.early, *self.late, (tail_offset, tail)):
            if offset > end:
                # Half a line is dropped on both sides, since half a secret would no longer be recognised.
                del kept[max(kept.rfind(b"\n"), kept.rfind(b"\r"), kept.rfind(b" "), 0) :]
                kept += GAP + _from_next_line(piece)
            else:
                kept += piece[end - offset :]
            end = max(end, offset + len(piece))
        return bytes(kept)


def _from_next_line(piece: bytes) -> bytes:
    breaks = (piece.find(mark, 0, 4 * limits.KIB) for mark in (b"\n", b"\r", b" "))
    return piece[next((at + 1 for at in breaks if at >= 0), 0) :]


def _hits(buffer: bytes, start: int, limit: int) -> Iterator[tuple[int, int]]:
    """Where each marker is, and a key that its repeats share."""
    for match in _markers().finditer(buffer, start, min(len(buffer), limit + 100)):
        at = match.start()
        # Every traceback starts alike, so its first frames tell it from another.
        text = buffer[at : at + 400] if buffer.startswith(b"most", at) else buffer[at : at + 120].partition(b"\n")[0]
        yield at, hash(text.translate(None, _DIGITS)[:200])

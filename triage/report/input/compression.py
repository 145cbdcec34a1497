"""Streams as chunks, decompressed where they are gzip, bzip2 or xz."""

import importlib
import io
import re
import zlib
from collections.abc import Iterator
from itertools import chain
from typing import IO, Any

from triage.errors import TriageError
from triage.report import limits

Chunks = Iterator[bytes]

_COMPRESSED = re.compile(rb"(?P<gzip>\x1f\x8b)|(?P<bzip2>BZh[1-9]1AY&SY)|(?P<xz>\xfd7zXZ)")


class Joined(io.RawIOBase):
    """Chunks as a file again."""

    def __init__(self, chunks: Chunks) -> None:
        self._chunks = chunks
        self._current = io.BytesIO()

    def read(self, size: int = -1, /) -> bytes:
        data = self._current.read(size)
        if len(data) < size:
            self._current = io.BytesIO(next(self._chunks, b""))
            data += self._current.read(size - len(data))
        return data


def chunks_of(stream: IO[bytes]) -> Chunks:
    return _whole(iter(lambda: stream.read(limits.MIB), b""))


def peek(chunks: Chunks) -> tuple[bytes, Chunks]:
    """The first chunk, and all of them."""
    first = next(chunks, b"")
    return first, chain([first], chunks)


def decompressed(chunks: Chunks, name: str, notes: list[str]) -> Chunks:
    first, chunks = peek(chunks)
    kind = _COMPRESSED.match(first)
    return _whole(_inflated(chunks, kind.lastgroup or "", name, notes)) if kind else chunks


def _whole(pieces: Chunks) -> Chunks:
    """Full chunks, though a pipe may hand over a few bytes at a time."""
    pending = bytearray()
    for data in pieces:
        pending += data
        if len(pending) >= limits.MIB:
            yield bytes(pending)
            pending.clear()
    if pending:
        yield bytes(pending)


def _inflated(chunks: Chunks, kind: str, name: str, notes: list[str]) -> Chunks:
    try:
        library: Any = importlib.import_module({"bzip2": "bz2", "xz": "lzma"}.get(kind, kind))
    except ImportError:
        raise TriageError(f"{name} is compressed with {kind}, which this Python can't read; unpack it first") from None
    most = limits.DECOMPRESSED_BYTES if kind == "gzip" else limits.ARCHIVE_BYTES
    total = 0
    with library.open(Joined(chunks), "rb") as archive:
        try:
            while data := archive.read1(limits.MIB):
                total += len(data)
                if total > most:
                    raise TriageError(f"{name} decompresses to more than {most // limits.MIB:,} MiB")
                yield data
        except (EOFError, OSError, zlib.error, getattr(library, "LZMAError", EOFError)) as error:
            if not total:
                raise TriageError(f"{name} is a damaged {kind} file: {error}") from error
            notes.append(f"The {kind} file is cut off or damaged: the part before the damage was read.")

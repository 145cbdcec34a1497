"""Bytes to text: gzip, UTF-16 and -32, legacy code pages, notebooks, and the refusal of binary files."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO

from triage.errors import TriageError
from triage.report import limits
from triage.report.input.excerpts import condense
from triage.report.input.notebooks import notebook_text

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_FORMATS = {
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"GIF8": "an image",
    b"%PDF-": "a PDF",
    b"PK\x03\x04": "a zip archive",
    b"\xfd7zXZ": "an xz archive",
    b"\x28\xb5\x2f\xfd": "a zstd archive",
    b"BZh9": "a bzip2 archive",
    b"\x7fELF": "a program",
}
_NOT_IN_TEXT = bytes([*range(1, 7), *range(14, 27), *range(28, 32)])
_NOTEBOOK = re.compile(rb'(?:\xef\xbb\xbf)?\s*+\{\s*+"(?:cells|nbformat|nbformat_minor|metadata)"\s*+:')
_SAMPLE = 8 * limits.KIB


def decode(stream: BinaryIO, name: str) -> tuple[str, list[str]]:
    """The text worth reading in a stream, and notes on what was left out."""
    notes: list[str] = []
    chunks = _chunks(stream)
    first = next(chunks, b"")
    if first.startswith(b"\x1f\x8b"):
        chunks = _decompressed(chain([first], chunks), name, notes)
        first = next(chunks, b"")
    if encoding := _wide_encoding(first[:_SAMPLE]):
        chunks = (text.encode() for text in codecs.iterdecode(chain([first], chunks), encoding, "replace"))
        first = next(chunks, b"")
    _refuse_binary(first[:_SAMPLE], name)
    if _NOTEBOOK.match(first):
        first = _notebook(chain([first], chunks), notes)
    data, trimmed = condense(chain([first], chunks))
    return _as_text(data), notes + trimmed


def _chunks(stream: BinaryIO) -> Iterator[bytes]:
    """Whole chunks, though a pipe may hand over a few bytes at a time."""
    pending = bytearray()
    while data := stream.read(limits.MIB):
        pending += data
        if len(pending) >= limits.MIB:
            yield bytes(pending)
            pending.clear()
    if pending:
        yield bytes(pending)


class _Joined(io.RawIOBase):
    """Chunks as a file again, for gzip."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks
        self._current = io.BytesIO()

    def read(self, size: int = -1, /) -> bytes:
        data = self._current.read(size)
        if len(data) < size:
            self._current = io.BytesIO(next(self._chunks, b""))
            data += self._current.read(size - len(data))
        return data


def _decompressed(chunks: Iterator[bytes], name: str, notes: list[str]) -> Iterator[bytes]:
    total = 0
    pending = bytearray()
    with gzip.GzipFile(fileobj=_Joined(chunks), mode="rb") as archive:
        try:
            while data := archive.read1(limits.MIB):
                total += len(data)
                if total > limits.DECOMPRESSED_BYTES:
                    raise TriageError(
                        f"{name} decompresses to more than {limits.DECOMPRESSED_BYTES // limits.MIB:,} MiB"
                    )
                pending += data
                if len(pending) >= limits.MIB:
                    yield bytes(pending)
                    pending.clear()
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            if not total:
                raise TriageError(f"{name} is a damaged gzip file: {error}") from error
            notes.append("The gzip file is cut off or damaged: the part before the damage was read.")
    yield bytes(pending)


def _wide_encoding(sample: bytes) -> str | None:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if sample.startswith(mark):
            return encoding
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if max(even, odd) > len(sample) / 4 and min(even, odd) < len(sample) / 40:
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _refuse_binary(sample: bytes, name: str) -> None:
    for magic, kind in _FORMATS.items():
        if sample.startswith(magic):
            raise TriageError(f"{name} is {kind}, not text")
    if sample[4:10] == b'\0\0\0\0{"':
        raise TriageError(f"{name} is a safetensors file, not text")
    # A network file system leaves runs of zeros in a log that several nodes write, so zeros alone prove nothing.
    content = sample.replace(b"\0", b"")
    odd = len(content) - len(content.translate(None, _NOT_IN_TEXT))
    scattered_zeros = len(re.findall(rb"\0+", sample))
    if odd + scattered_zeros > max(2, len(content) / 25) or (0 < len(sample) < _SAMPLE and not content):
        raise TriageError(f"{name} is a binary file, not text")


def _notebook(chunks: Iterator[bytes], notes: list[str]) -> bytes:
    data = bytearray()
    for chunk in chunks:
        data += chunk
        if len(data) > limits.NOTEBOOK_BYTES:
            notes.append(f"The notebook is over {limits.NOTEBOOK_BYTES // limits.MIB} MiB, and was read as plain text.")
            return bytes(data)
    text = notebook_text(data.decode("utf-8-sig", "replace"))
    return bytes(data) if text is None else text.encode(errors="replace")


def _as_text(data: bytes) -> str:
    text = data.decode("utf-8", "replace")
    damaged = text.count("\ufffd")
    if not damaged or damaged * 2 < len(text) - len(text.encode("ascii", "ignore")) or b"\xef\xbf\xbd" in data:
        return text
    # Mostly not UTF-8, so a Windows code page. Chinese text has its high bytes in long runs, and Western text does not.
    try:
        return data.decode("gb18030" if re.search(rb"[\xa1-\xfe]{6}", data) else "cp1252")
    except UnicodeDecodeError:
        return text

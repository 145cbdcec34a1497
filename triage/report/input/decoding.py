"""Bytes to text: UTF-16 and -32, legacy code pages, notebooks, exports, and the refusal of binary files."""

import codecs
import re
from collections.abc import Callable
from itertools import chain

from triage.errors import TriageError
from triage.report import limits
from triage.report.input.compression import Chunks, peek
from triage.report.input.excerpts import condense
from triage.report.input.exports import exported_text, may_be_an_export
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
    b"7z\xbc\xaf": "a 7z archive",
    b"Rar!\x1a": "a RAR archive",
    b"\x28\xb5\x2f\xfd": "a zstd archive",
    b"\x7fELF": "a program",
}
_NOT_IN_TEXT = bytes([*range(1, 7), *range(14, 27), *range(28, 32)])
_NOTEBOOK = re.compile(rb'(?:\xef\xbb\xbf)?\s*+\{\s*+"(?:cells|nbformat|nbformat_minor|metadata)"\s*+:')
_SAMPLE = 8 * limits.KIB


def decode(chunks: Chunks, name: str, notes: list[str]) -> str:
    """The text worth reading. `notes` gains what was left out."""
    first, chunks = peek(chunks)
    if encoding := _wide_encoding(first[:_SAMPLE]):
        first, chunks = peek(text.encode() for text in codecs.iterdecode(chunks, encoding, "replace"))
    _refuse_binary(first[:_SAMPLE], name)
    if _NOTEBOOK.match(first):
        chunks = _converted(chunks, notebook_text, "notebook", notes)
    elif may_be_an_export(first[:_SAMPLE].decode("utf-8-sig", "replace")):
        chunks = _converted(chunks, exported_text, "export", notes)
    data, trimmed = condense(chunks)
    notes += trimmed
    return _as_text(data)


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
            raise TriageError(f"{name} is {kind}, not text{'; unpack it first' if kind.endswith('archive') else ''}")
    if sample[4:10] == b'\0\0\0\0{"':
        raise TriageError(f"{name} is a safetensors file, not text")
    # A network file system leaves runs of zeros in a log that several nodes write, so zeros alone prove nothing.
    content = sample.replace(b"\0", b"")
    odd = len(content) - len(content.translate(None, _NOT_IN_TEXT))
    scattered_zeros = len(re.findall(rb"\0+", sample))
    if odd + scattered_zeros > max(2, len(content) / 25) or (0 < len(sample) < _SAMPLE and not content):
        raise TriageError(f"{name} is a binary file, not text")


def _converted(chunks: Chunks, convert: Callable[[str], str | None], kind: str, notes: list[str]) -> Chunks:
    data = bytearray()
    for chunk in chunks:
        data += chunk
        if len(data) > limits.NOTEBOOK_BYTES:
            notes.append(f"The {kind} is over {limits.NOTEBOOK_BYTES // limits.MIB} MiB, and was read as plain text.")
            return chain([bytes(data)], chunks)
    text = convert(data.decode("utf-8-sig", "replace"))
    return iter([bytes(data) if text is None else text.encode(errors="replace")])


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

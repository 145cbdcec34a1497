"""The ways a report arrives: as text, a stream, files and folders, or an issue with its attachments."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

from triage.errors import TriageError
from triage.redaction import printable, redact
from triage.report import limits
from triage.report.input.decoding import decode
from triage.report.input.excerpts import condense
from triage.report.model import Report
from triage.report.reader import Part, read

# `rank3.log`, `rank_3/stderr`, `workerlog.3`, and torchrun's `attempt_0/3/stderr.log`.
_RANK_IN_PATH = re.compile(
    r"(?:rank|worker(?:log)?)[_.-]?(\d{1,5})(?!\d)[^/]*(?:/[^/]+)?$|attempt_\d+/(\d{1,5})/[^/]+$"
)


def read_text(text: str, title: str = "") -> Report:
    notes: list[str] = []
    if len(text) > limits.HEAD_BYTES + limits.TAIL_BYTES:
        starts = range(0, len(text), limits.MIB)
        data, notes = condense(text[start : start + limits.MIB].encode(errors="replace") for start in starts)
        text = data.decode(errors="replace")
    return read([Part(text)], title, notes)


def read_stream(stream: BinaryIO, name: str) -> Report:
    """Read a stream once, from start to end. `name` is what error messages call it."""
    text, notes = _decode(stream, name)
    return read([Part(text)], "", notes)


def read_paths(paths: Sequence[Path]) -> Report:
    """Read files and folders as one job. A file that can't be read adds a note, unless it was named or none can."""
    parts: list[Part] = []
    notes: list[str] = []
    files = list(_files(paths))
    for path, named in files:
        try:
            text, trimmed = _decode_file(path)
        except TriageError as error:
            if len(files) == 1 or (named and not path.exists()):
                raise
            notes.append(f"Skipped: {error}.")
            continue
        part = Part(text, _rank(path) if len(files) > 1 else None)
        parts.append(_shortened(part, limits.JOB_BYTES // len(files), notes))
        notes += trimmed
    if not parts:
        raise TriageError(f"{', '.join(map(_shown, paths)) or 'the call'} holds no readable text file")
    return read(parts, "", notes)


def read_parts(parts: Sequence[bytes], title: str = "") -> Report:
    """Read an issue's body and its attachments as one report. A part that is not text adds a note."""
    texts: list[Part] = []
    notes: list[str] = []
    for number, data in enumerate(parts, 1):
        try:
            text, trimmed = decode(io.BytesIO(data), f"part {number}")
        except TriageError as error:
            notes.append(f"Skipped: {error}.")
            continue
        texts.append(_shortened(Part(text), limits.JOB_BYTES // len(parts), notes))
        notes += trimmed
    return read(texts, title, notes)


def _files(paths: Iterable[Path]) -> Iterator[tuple[Path, bool]]:
    """Each file, and whether the caller named it."""
    for path in paths:
        if not path.is_dir():
            yield path, True
            continue
        found = []
        for file in path.rglob("*"):
            if file.is_file() and not any(part.startswith(".") for part in file.relative_to(path).parts):
                found.append(file)
            if len(found) > limits.FILES:
                raise TriageError(f"{_shown(path)} holds more than {limits.FILES:,} files; name the job's own logs")
        yield from ((file, False) for file in sorted(found, key=lambda file: (_rank(file) or 0, file)))


def _decode_file(path: Path) -> tuple[str, list[str]]:
    try:
        with path.open("rb") as stream:
            return _decode(stream, _shown(path))
    except OSError as error:
        raise TriageError(f"{_shown(path)} can't be read: {error.strerror or error}") from error


def _decode(stream: BinaryIO, name: str) -> tuple[str, list[str]]:
    try:
        text, notes = decode(stream, name)
    except OSError as error:
        raise TriageError(f"{name} can't be read: {error.strerror or error}") from error
    if not text.strip("\ufeff\0 \t\r\n"):
        raise TriageError(f"{name} is empty")
    return text, notes


def _shortened(part: Part, size: int, notes: list[str]) -> Part:
    """One of many files keeps its share of the room: a little of its start, and its end."""
    if len(part.text) <= size:
        return part
    notes.append(f"The job's files are long and many: about {size // limits.KIB:,} KiB of each was read.")
    head = part.text[: size // 4].rpartition("\n")[0]
    tail = part.text[-size * 3 // 4 :].partition("\n")[2]
    return Part(f"{head}\n[...]\n{tail}", part.rank)


def _rank(path: Path) -> int | None:
    match = _RANK_IN_PATH.search(path.as_posix())
    return int(match[1] or match[2]) if match else None


def _shown(path: Path) -> str:
    return redact(printable(str(path)))

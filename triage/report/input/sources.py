"""The ways a report arrives: as text, a stream, files and folders, or an issue with its attachments.

`exact` keeps the names of home folders, for a report that stays on its owner's machine. Secrets are always redacted.
"""

import io
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from triage.errors import TriageError
from triage.report import limits
from triage.report.input.archives import Member, members
from triage.report.input.compression import Chunks, chunks_of, decompressed, peek
from triage.report.input.decoding import decode
from triage.report.input.excerpts import condense
from triage.report.input.exports import exported_text, may_be_an_export
from triage.report.input.files import is_folder, is_missing, logs_in, may_be_a_log, rank_of, shown
from triage.report.model import Report
from triage.report.reader import Part, read


def read_text(text: str, title: str = "", *, exact: bool = False) -> Report:
    notes: list[str] = []
    if len(text) <= limits.NOTEBOOK_BYTES and may_be_an_export(text):
        text = exported_text(text) or text
    if len(text) > limits.HEAD_BYTES + limits.TAIL_BYTES:
        starts = range(0, len(text), limits.MIB)
        data, notes = condense(text[start : start + limits.MIB].encode(errors="replace") for start in starts)
        text = data.decode(errors="replace")
    return read([Part(text)], title, notes, exact)


def read_stream(stream: BinaryIO, name: str, *, exact: bool = False) -> Report:
    """Read a stream once, from start to end. `name` is what error messages call it."""
    return read_paths([], exact=exact, streams={name: stream})


def read_paths(paths: Sequence[Path], *, exact: bool = False, streams: Mapping[str, BinaryIO] | None = None) -> Report:
    """Read files, folders and named `streams` as one job.

    A file that can't be read adds a note, unless it was named and is missing, or none can be read.
    """
    parts: list[Part] = []
    notes: list[str] = []
    files = [file for path in paths for file in (logs_in(path, notes) if is_folder(path) else [path])]
    count = len(files) + len(streams or ())
    for name, stream in (streams or {}).items():
        try:
            parts += _shared(_from_stream(stream, name, notes, may_be_endless=True), count, notes)
        except TriageError as error:
            if count == 1:
                raise
            notes.append(f"Skipped: {error}.")
    for path in files:
        try:
            found = _from_file(path, notes)
        except TriageError as error:
            if count == 1 or (path in paths and is_missing(path)):
                raise
            notes.append(f"Skipped: {error}.")
            continue
        rank = rank_of(path) if count > 1 else None
        parts += _shared([part if rank is None else Part(part.text, rank) for part in found], count, notes)
    if not parts:
        raise TriageError(f"{', '.join(map(shown, paths)) or 'the call'} holds no readable text file")
    return read(parts, "", notes, exact)


def read_parts(parts: Sequence[bytes], title: str = "", *, exact: bool = False) -> Report:
    """Read an issue's body and its attachments as one report. A part that is not text adds a note."""
    texts: list[Part] = []
    notes: list[str] = []
    for number, data in enumerate(parts, 1):
        try:
            texts += _shared(_unpacked(chunks_of(io.BytesIO(data)), f"part {number}", notes), len(parts), notes)
        except TriageError as error:
            notes.append(f"Skipped: {error}.")
    return read(texts, title, notes, exact)


def _from_file(path: Path, notes: list[str]) -> list[Part]:
    try:
        with path.open("rb") as stream:
            return _from_stream(stream, shown(path), notes, may_be_endless=not path.is_file())
    except OSError as error:
        raise TriageError(f"{shown(path)} can't be read: {error.strerror or error}") from error


def _from_stream(stream: BinaryIO, name: str, notes: list[str], *, may_be_endless: bool) -> list[Part]:
    chunks = chunks_of(stream)
    try:
        parts = _unpacked(_bounded(chunks, name, notes) if may_be_endless else chunks, name, notes)
    except OSError as error:
        raise TriageError(f"{name} can't be read: {error.strerror or error}") from error
    if not any(part.text.strip("\ufeff\0 \t\r\n") for part in parts):
        raise TriageError(f"{name} is empty")
    return parts


def _bounded(chunks: Chunks, name: str, notes: list[str]) -> Chunks:
    total = 0
    for chunk in chunks:
        if total >= limits.STREAM_BYTES:
            notes.append(
                f"Only the first {total // limits.MIB:,} MiB of {name} were read. Save a longer log to a file."
            )
            return
        total += len(chunk)
        yield chunk


def _unpacked(chunks: Chunks, name: str, notes: list[str]) -> list[Part]:
    """One part for a file, and one for each log in an archive."""
    first, chunks = peek(decompressed(chunks, name, notes))
    inside = members(first, chunks, name, notes)
    if inside is None:
        return [Part(decode(chunks, name, notes))]
    parts = sorted(_logs_among(inside, name, notes), key=lambda part: part.rank or 0)
    if not parts:
        raise TriageError(f"{name} is an archive with no readable text file")
    return parts


def _logs_among(inside: Iterator[Member], name: str, notes: list[str]) -> Iterator[Part]:
    kept = skipped = 0
    for path, chunks in ((PurePosixPath(path), chunks) for path, chunks in inside):
        if kept > 4 * limits.JOB_BYTES:
            notes.append(f"Only the first files in {name} were read.")
            break
        if not may_be_a_log(path):
            continue
        try:
            text = decode(chunks, name, notes)
        except TriageError:
            skipped += 1
            continue
        kept += len(text)
        yield Part(text, rank_of(path))
    if skipped:
        notes.append(f"Skipped: {skipped:,} of the files in {name} (damaged, compressed or not text).")


def _shared(parts: list[Part], among: int, notes: list[str]) -> list[Part]:
    return [_shortened(part, limits.JOB_BYTES // among // len(parts), notes) for part in parts]


def _shortened(part: Part, size: int, notes: list[str]) -> Part:
    """One of many files keeps its share of the room: a little of its start, and its end."""
    if len(part.text) <= size:
        return part
    notes.append(f"The job's files are long and many: about {size // limits.KIB:,} KiB of each was read.")
    head = part.text[: size // 4].rpartition("\n")[0]
    tail = part.text[-size * 3 // 4 :].partition("\n")[2]
    return Part(f"{head}\n[...]\n{tail}", part.rank)

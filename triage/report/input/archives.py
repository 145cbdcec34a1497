"""The files in a zip or tar archive. Nothing is written to disk, and links are not followed."""

import io
import zlib
from collections.abc import Iterator

from triage.errors import TriageError
from triage.report import limits
from triage.report.input.compression import Chunks, Joined, chunks_of

Member = tuple[str, Chunks]


def members(first: bytes, chunks: Chunks, name: str, notes: list[str]) -> Iterator[Member] | None:
    """Each file's path and content, to be read in turn. None if this is no archive."""
    if first.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        if b"/data.pkl" in first[:400]:
            raise TriageError(f"{name} is a PyTorch checkpoint, not text")
        return _zip(chunks, name, notes)
    return _tar(chunks, name, notes) if first[257:262] == b"ustar" else None


def _zip(chunks: Chunks, name: str, notes: list[str]) -> Iterator[Member]:
    import zipfile

    faults = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, NotImplementedError, OverflowError)
    data = b"".join(_at_most(chunks, limits.ZIP_BYTES, name))
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except faults as error:
        raise TriageError(f"{name} is a damaged zip archive") from error
    files = [info for info in archive.infolist() if not info.filename.endswith("/")]
    if len(files) > limits.FILES or sum(info.file_size for info in files) > limits.ARCHIVE_BYTES:
        raise _too_large(name)

    def content(info: zipfile.ZipInfo) -> Chunks:
        with archive.open(info) as stream:
            yield from chunks_of(stream)

    for info in files:
        # The other methods decompress without a limit on what one read returns.
        if info.flag_bits & 1 or info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            notes.append(f"Skipped: a file in {name} is encrypted or packed by an unusual method.")
        else:
            yield info.filename, _guarded(content(info), faults, name)


def _tar(chunks: Chunks, name: str, notes: list[str]) -> Iterator[Member]:
    import tarfile

    faults = (tarfile.TarError, ValueError, RecursionError)
    try:
        with tarfile.open(fileobj=Joined(_at_most(chunks, limits.ARCHIVE_BYTES, name)), mode="r|") as archive:
            for count, info in enumerate(archive):
                if count >= limits.FILES or info.size > limits.ARCHIVE_BYTES:
                    raise _too_large(name)
                if info.isfile() and not info.issparse() and (stream := archive.extractfile(info)):
                    yield info.name, _guarded(chunks_of(stream), faults, name)
    except faults:
        notes.append(f"{name} is cut off or damaged: the files before the damage were read.")


def _guarded(chunks: Chunks, faults: tuple[type[Exception], ...], name: str) -> Chunks:
    try:
        yield from chunks
    except faults as error:
        raise TriageError(f"a file in {name} is damaged") from error


def _at_most(chunks: Chunks, size: int, name: str) -> Chunks:
    left = size
    for chunk in chunks:
        left -= len(chunk)
        if left < 0:
            raise TriageError(f"{name} is an archive of over {size // limits.MIB} MiB; unpack it and name the logs")
        yield chunk


def _too_large(name: str) -> TriageError:
    most = f"{limits.FILES:,} files or {limits.ARCHIVE_BYTES // limits.MIB} MiB"
    return TriageError(f"{name} unpacks to more than {most}; unpack it and name the logs")

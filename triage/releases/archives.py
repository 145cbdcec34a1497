"""The Python files, YAML configs and metadata of one release, from its wheel or its sdist. All are read as data."""

import contextlib
import email.parser
import io
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from typing import IO, NamedTuple, Protocol

import requests
from pypi_simple import DistributionPackage

from triage.releases.download import RemoteFile, Unreadable, check_time

_SOURCE_FILE = re.compile(r"(?:\w+/)*\w+\.pyi?|(?:\w+/)+config/\w+\.yaml")
_METADATA = re.compile(r"[^/]+\.dist-info/METADATA")
_LARGEST_FILE = 16 * 2**20
_LARGEST_SDIST = 2**30
# Downloading this much between two wanted files costs less than another request.
_GAP = 128 * 1024
_CORRUPT = (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError, OSError, NotImplementedError, RuntimeError)


class Member(NamedTuple):
    path: str
    """From the import root."""
    crc: int
    size: int


class Archive(Protocol):
    members: list[Member]

    def read(self, members: Sequence[Member]) -> Iterator[tuple[Member, bytes]]: ...

    def requirements(self) -> tuple[str, list[str]]:
        """Requires-Python, and each Requires-Dist."""


def preferred(files: Sequence[DistributionPackage]) -> DistributionPackage:
    """All of a release's wheels hold the same Python files, and those for macOS hold no CUDA libraries."""

    def rank(file: DistributionPackage) -> tuple[bool, bool, bool, bool, int]:
        name = file.filename
        return not name.endswith(".whl"), "-any." not in name, "macosx" not in name, "-win" in name, file.size or 0

    return min(files, key=rank)


def open_archive(file: DistributionPackage, session: requests.Session, deadline: float) -> Archive:
    is_wheel = file.filename.endswith(".whl")
    remote = RemoteFile(file, session, deadline, whole=not is_wheel)
    with _corruption():
        return _Wheel(remote) if is_wheel else _Sdist(remote.read(), deadline)


class _Wheel:
    """The zip's directory identifies each content, so only new files are downloaded."""

    def __init__(self, remote: RemoteFile) -> None:
        self._remote, self._zip = remote, zipfile.ZipFile(remote)
        entries = self._zip.infolist()
        starts = sorted(entry.header_offset for entry in entries)
        self._ends = dict(zip(starts, [*starts[1:], remote.size][: len(starts)], strict=True))
        sources = (entry for entry in entries if _is_source(entry.filename, entry.file_size))
        self.members = list(
            {item.filename: Member(item.filename, item.CRC, item.file_size) for item in sources}.values()
        )

    def read(self, members: Sequence[Member]) -> Iterator[tuple[Member, bytes]]:
        self._prefetch([member.path for member in members])
        for member in members:
            with _corruption():
                content = self._zip.read(member.path)
            yield member, content

    def requirements(self) -> tuple[str, list[str]]:
        names = [name for name in self._zip.namelist() if _METADATA.fullmatch(name)]
        if not names or self._zip.getinfo(names[0]).file_size > _LARGEST_FILE:
            raise Unreadable("it has no METADATA")
        [(_, content)] = self.read([Member(names[0], 0, 0)])
        return _requirements(content)

    def _prefetch(self, paths: list[str]) -> None:
        spans: list[list[int]] = []
        for start in sorted(self._zip.getinfo(path).header_offset for path in paths):
            if not spans or start - spans[-1][1] > _GAP:
                spans.append([start, start])
            spans[-1][1] = self._ends[start]
        for start, end in spans:
            self._remote.fetch(start, end)


class _Sdist:
    def __init__(self, content: bytes, deadline: float) -> None:
        self._files: dict[str, bytes] = {}
        self._metadata = self._egg_requires = b""
        with tarfile.open(fileobj=io.BytesIO(content), mode="r:gz") as archive:
            for entry in archive:
                check_time(deadline)
                if entry.offset_data + entry.size > _LARGEST_SDIST:
                    raise Unreadable("it is too large when unpacked")
                if entry.isfile() and entry.size <= _LARGEST_FILE and (file := archive.extractfile(entry)):
                    self._keep(entry.name.partition("/")[2], file)
        self.members = [Member(path, zlib.crc32(data), len(data)) for path, data in self._files.items()]

    def _keep(self, name: str, file: IO[bytes]) -> None:
        path = re.sub(r"^(?:src|python)/", "", name)
        if name == "PKG-INFO":
            self._metadata = file.read()
        elif re.fullmatch(r"[^/]+\.egg-info/requires\.txt", path):
            self._egg_requires = file.read()
        elif _is_source(path, 0) and name not in ("setup.py", "conftest.py"):
            self._files[path] = file.read()

    def read(self, members: Sequence[Member]) -> Iterator[tuple[Member, bytes]]:
        return ((member, self._files[member.path]) for member in members)

    def requirements(self) -> tuple[str, list[str]]:
        if not self._metadata:
            raise Unreadable("it has no PKG-INFO")
        python, requires = _requirements(self._metadata)
        return python, requires or list(_egg_requirements(self._egg_requires.decode(errors="replace")))


def _is_source(path: str, size: int) -> bool:
    return size <= _LARGEST_FILE and bool(_SOURCE_FILE.fullmatch(path))


def _requirements(metadata: bytes) -> tuple[str, list[str]]:
    headers = email.parser.HeaderParser().parsestr(metadata.decode(errors="replace"))
    return headers.get("Requires-Python", ""), headers.get_all("Requires-Dist", [])


def _egg_requirements(text: str) -> Iterator[str]:
    """Older setuptools lists them only in `requires.txt`, under headings of the form `[extra:marker]`."""
    suffix = ""
    for line in filter(None, map(str.strip, text.splitlines())):
        if line.startswith("["):
            extra, _, marker = line.strip("[]").partition(":")
            suffix = "; " + " and ".join(filter(None, [marker and f"({marker})", extra and f'extra == "{extra}"']))
        else:
            yield line + suffix


@contextlib.contextmanager
def _corruption() -> Iterator[None]:
    try:
        yield
    except _CORRUPT as error:
        raise Unreadable(str(error)) from None

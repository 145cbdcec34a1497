"""A published file, read over HTTP by range request where the server allows it."""

import bisect
import io
import math
import time

import requests
from pypi_simple import DigestMismatchError, DistributionPackage
from pypi_simple.util import DigestChecker

from triage.errors import TriageError
from triage.releases.registry import OutOfTime, Unreachable

_TAIL = 256 * 1024
_LARGEST_DOWNLOAD = 200 * 2**20
_TIMEOUT = (5.0, 120.0)
_ATTEMPTS = 3


class Unreadable(TriageError):
    """One published file is missing or corrupt. Others may still be read."""


def check_time(deadline: float) -> None:
    """`deadline` is a `time.monotonic()`."""
    if time.monotonic() > deadline:
        raise OutOfTime("Reading the release took too long.")


class RemoteFile(io.RawIOBase):
    """Seekable. A small file, or one from a server without ranges, is downloaded whole and its digest is checked."""

    def __init__(self, file: DistributionPackage, session: requests.Session, deadline: float, whole: bool) -> None:
        self._file, self._session, self._deadline = file, session, deadline
        self._starts: list[int] = []
        self._chunks: list[bytes] = []
        self._position = 0
        # Some mirrors refuse a range that counts from the end, so the size must be known first.
        self.size = file.size or (0 if whole else self._request("HEAD")[1])
        if whole or self.size <= _TAIL:
            self._keep_whole(self._request("GET")[0])
        else:
            self.fetch(self.size - _TAIL, self.size)

    def fetch(self, start: int, end: int) -> None:
        """Download a span in one request, ahead of the reads that will want it."""
        end = min(end, self.size)
        if self._held(start, end) is not None:
            return
        content, _, partial = self._request("GET", f"bytes={start}-{end - 1}")
        if not partial:
            self._keep_whole(content)
        elif len(content) != end - start:
            raise Unreadable("it is shorter than the package index says")
        else:
            position = bisect.bisect(self._starts, start)
            self._starts.insert(position, start)
            self._chunks.insert(position, content)

    def read(self, size: int | None = -1) -> bytes:
        start = min(self._position, self.size)
        end = self.size if size is None or size < 0 else min(start + size, self.size)
        self.fetch(start, end)
        self._position = end
        return self._held(start, end) or b""

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = (0, self._position, self.size)[whence] + offset
        if position < 0:
            raise OSError("seek before the start")
        self._position = position
        return position

    def seekable(self) -> bool:
        return True

    def _held(self, start: int, end: int) -> bytes | None:
        for position in reversed(range(bisect.bisect(self._starts, start))):
            first, chunk = self._starts[position], self._chunks[position]
            if end <= first + len(chunk):
                return chunk[start - first : end - first]
        return None

    def _keep_whole(self, content: bytes) -> None:
        if self._file.digests:
            checker = DigestChecker(self._file.digests, self._file.filename)
            checker.update(content)
            try:
                checker.finalize()
            except DigestMismatchError:
                raise Unreadable("its digest is not the published one") from None
        self._starts, self._chunks, self.size = [0], [content], len(content)

    def _request(self, method: str, span: str | None = None) -> tuple[bytes, int, bool]:
        """The body, its stated length, and whether it is only the span. Nothing is retried under a deadline."""
        for _ in range(_ATTEMPTS if math.isinf(self._deadline) else 1):
            try:
                return self._attempt(method, span)
            except requests.RequestException as error:
                kind = type(error).__name__  # Its text quotes the URL, which may hold a password.
        raise Unreachable(f"Could not download {self._file.filename} ({kind}).")

    def _attempt(self, method: str, span: str | None) -> tuple[bytes, int, bool]:
        check_time(self._deadline)
        left = max(self._deadline - time.monotonic(), 0.1)
        timeout = (min(_TIMEOUT[0], left), min(_TIMEOUT[1], left))
        headers = {"Accept-Encoding": "identity"} | ({"Range": span} if span else {})
        with self._session.request(method, self._file.url, headers=headers, timeout=timeout, stream=True) as response:
            if not response.ok:
                raise Unreadable(f"HTTP {response.status_code}")
            stated = response.headers.get("Content-Length", "")
            length = int(stated) if stated.isdecimal() else 0
            content = bytearray()
            for piece in response.iter_content(1 << 16):
                content += piece
                if max(length, len(content)) > _LARGEST_DOWNLOAD:
                    raise Unreadable("it is too large to download whole, and the server does not serve ranges")
                check_time(self._deadline)
            return bytes(content), length, response.status_code == 206

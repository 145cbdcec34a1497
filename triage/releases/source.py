"""A library's published source at one release: read as data, a file at a time, and cached."""

import contextlib
import importlib.util
import lzma
import time
from pathlib import Path
from typing import TYPE_CHECKING

from packaging.version import InvalidVersion, Version

from triage import packages
from triage.errors import TriageError
from triage.files import digest, write_atomically
from triage.releases import registry
from triage.releases.functions import Function, function_in
from triage.releases.index import PackageIndex, open_index
from triage.settings import Settings

if TYPE_CHECKING:
    from pypi_simple import DistributionPackage

    from triage.releases.archives import Archive

_CACHE_FORMAT = 1


class Library:
    """Make one for each task: all its downloads together get `seconds`, by default the `fetch_seconds` setting.

    A `path` counts from the import root, as `Frame.module` does. What cannot be read raises a `TriageError`.
    """

    def __init__(self, settings: Settings, seconds: float | None = None) -> None:
        self.settings = settings
        self._seconds = settings.fetch_seconds if seconds is None else min(seconds, settings.fetch_seconds)
        self._deadline: float | None = None
        self._listings: dict[str, dict[str, list[DistributionPackage]]] = {}
        self._archives: dict[tuple[str, str], Archive] = {}

    def file(self, package: str, version: str, path: str) -> str | None:
        """None if the release has no such Python file."""
        package, version = self.listed(package).name, _public(version)
        index = self.index(package)
        bit = index.bit(version) if index else 0
        known = index.file(path) if index and bit else None
        content = known.content_in(bit) if known else None
        if known and not content:
            return None
        # Releases that the index shows to share a file also share its place in the cache.
        cached = self.settings.cache_dir / "source" / package / digest(_CACHE_FORMAT, path, content or version)
        with contextlib.suppress(OSError, lzma.LZMAError):
            return _decoded(lzma.decompress(cached.read_bytes()), path)
        return self._download(package, version, path, cached)

    def function(self, package: str, version: str, path: str, where: str | int) -> Function | None:
        """The function or class with this name, such as `Trainer.train`, or the innermost one that holds this line."""
        text = self.file(package, version, path)
        return None if text is None else function_in(text, where)

    def index(self, package: str) -> PackageIndex | None:
        return open_index(self.listed(package).name, self.settings.cache_dir)

    def listed(self, package: str) -> packages.Package:
        """A name from a report never reaches the package index."""
        row = packages.named(package, self.settings.packages)
        if row:
            return row
        if open_index(name := packages.normalise(package), self.settings.cache_dir):
            return packages.Package(name)
        raise TriageError(f"{package[:100]!r} is not a listed package. Add it to the `packages` setting.")

    def _download(self, package: str, version: str, path: str, cached: Path) -> str | None:
        if self.settings.offline or not self._seconds:
            why = "triage is offline" if self.settings.offline else "`fetch_seconds` is 0"
            raise registry.Unreachable(f"The source of {package} {version} is not cached, and {why}.")
        with registry.pausing_after_failure():
            archive = self._archive(package, version)
            for _, content in archive.read([member for member in archive.members if member.path == path]):
                with contextlib.suppress(OSError):  # A read-only cache only makes the next call slower.
                    write_atomically(cached, lzma.compress(content, preset=0))
                return _decoded(content, path)
        return None

    def _archive(self, package: str, version: str) -> "Archive":
        import requests

        from triage.releases.archives import open_archive, preferred

        self._deadline = self._deadline or time.monotonic() + self._seconds
        if package not in self._listings:
            self._listings[package] = registry.distributions(package, registry.configured_sources())
        if (package, version) not in self._archives:
            listed = self._listings[package]
            files = next((listed[name] for name in listed if Version(name) == Version(version)), None)
            if not files:
                raise TriageError(f"{package} has no published release {version}.")
            self._archives[package, version] = open_archive(preferred(files), requests.Session(), self._deadline)
        return self._archives[package, version]


def _public(version: str) -> str:
    try:
        return Version(version).public
    except InvalidVersion:
        raise TriageError(f"{version[:100]!r} is not a version.") from None


def _decoded(content: bytes, path: str) -> str:
    try:
        return importlib.util.decode_source(content)
    except (SyntaxError, ValueError):
        raise TriageError(f"{path} is not text.") from None

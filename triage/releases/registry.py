"""Which releases of a package have been published, according to the user's package index."""

import contextlib
import datetime
import json
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from packaging.utils import InvalidName, canonicalize_name
from packaging.version import InvalidVersion, Version

from triage.errors import TriageError
from triage.files import digest, write_atomically
from triage.releases.sources import PackageSources, configured_sources

if TYPE_CHECKING:
    from pypi_simple import DistributionPackage

__all__ = ["PackageSources", "Release", "Unreachable", "configured_sources", "distributions", "published", "wheels"]

_CACHE_FORMAT = 1
_FRESH_SECONDS = 24 * 3600
_TIMEOUT = (3.0, 10.0)
_PAUSE_SECONDS = 60
_failed_at: dict[PackageSources, float] = {}


class Unreachable(TriageError):
    """The package index did not answer."""


class OutOfTime(Unreachable):
    """It answered, but the time for this task is spent."""


@dataclass(frozen=True)
class Release:
    version: str
    date: datetime.date | None
    """The day of the first upload."""
    size: int | None
    """Bytes in the largest wheel."""


def published(package: str, cache_dir: Path, offline: bool = False) -> tuple[Release, ...]:
    """Final, non-yanked releases that have a wheel, oldest version first. Empty if no index knows the package."""
    sources = configured_sources()
    key = digest(_CACHE_FORMAT, sources.index_url, sources.extra_index_urls)
    path = cache_dir / "published" / f"{normalise(package)}-{key}.json"
    cached = _read_cache(path)
    if cached is not None and (offline or time.time() - path.stat().st_mtime < _FRESH_SECONDS):
        return cached
    if offline:
        raise Unreachable(f"The releases of {package} are not cached, and triage is offline.")
    try:
        found = wheels(package, sources)
    except Unreachable:
        if cached is None:
            raise
        return cached
    usable = {version: [wheel for wheel in files if not wheel.is_yanked] for version, files in found.items()}
    releases = tuple(release_of(version, files) for version, files in usable.items() if files)
    with contextlib.suppress(OSError):  # A read-only cache can still serve the results that it holds.
        write_atomically(path, json.dumps([(item.version, item.date, item.size) for item in releases], default=str))
    return releases


@contextlib.contextmanager
def pausing_after_failure() -> Iterator[None]:
    """For downloads that a diagnosis can do without: a batch of reports waits for a dead network only once."""
    sources = configured_sources()
    if sources in _failed_at and time.monotonic() - _failed_at[sources] < _PAUSE_SECONDS:
        raise Unreachable("The package index did not answer a moment ago.")
    try:
        yield
    except Unreachable as error:
        if not isinstance(error, OutOfTime):
            _failed_at[sources] = time.monotonic()
        raise


def normalise(package: str) -> str:
    try:
        return canonicalize_name(package, validate=True)
    except InvalidName:
        raise TriageError(f"{package!r} is not a package name.") from None


def wheels(package: str, sources: PackageSources) -> dict[str, list["DistributionPackage"]]:
    """As `distributions`, without the sdists."""
    listed = distributions(package, sources).items()
    found = {version: [file for file in files if file.package_type == "wheel"] for version, files in listed}
    return {version: files for version, files in found.items() if files}


def distributions(package: str, sources: PackageSources) -> dict[str, list["DistributionPackage"]]:
    """The wheels and sdist of each final release, yanked ones included, from the first index that has the package."""
    found: dict[Version, list[DistributionPackage]] = {}
    for file in _files(normalise(package), sources):
        try:
            version = Version(file.version or "")
        except InvalidVersion:
            continue
        if file.filename.endswith((".whl", ".tar.gz")) and not version.is_prerelease:
            found.setdefault(Version(version.public), []).append(file)
    return {str(version): found[version] for version in sorted(found)}


def release_of(version: str, files: list["DistributionPackage"]) -> Release:
    dates = [file.upload_time.date() for file in files if file.upload_time]
    return Release(version, min(dates, default=None), max((file.size for file in files if file.size), default=None))


def _files(package: str, sources: PackageSources) -> list["DistributionPackage"]:
    import pypi_simple
    import requests

    for url in (sources.index_url or pypi_simple.PYPI_SIMPLE_ENDPOINT, *sources.extra_index_urls):
        if not url.startswith(("http://", "https://")):
            continue
        try:
            with pypi_simple.PyPISimple(url) as client:
                return client.get_project_page(package, timeout=_TIMEOUT).packages
        except pypi_simple.NoSuchProjectError:
            continue
        except (requests.RequestException, ValueError, pypi_simple.UnsupportedRepoVersionError) as error:
            # The error's own text is left out, since it may quote a URL that holds a password.
            raise Unreachable(f"The package index did not list {package} ({type(error).__name__}).") from None
    return []


def _read_cache(path: Path) -> tuple[Release, ...] | None:
    try:
        rows = json.loads(path.read_bytes())
        return tuple(Release(name, datetime.date.fromisoformat(day) if day else None, size) for name, day, size in rows)
    except (OSError, ValueError, TypeError):
        return None

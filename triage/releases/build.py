"""Bring a package's release index up to date with its published wheels."""

import datetime
import gc
import io
import sys
import time
import zipfile
import zlib
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import requests
from pypi_simple import DigestMismatchError, DistributionPackage
from pypi_simple.util import DigestChecker

from triage.errors import TriageError
from triage.releases import registry, store
from triage.releases.draft import IndexDraft

SINCE = datetime.date(2022, 1, 1)
_CHECKPOINT_SECONDS = 180
_TIMEOUT = (5.0, 120.0)
_ATTEMPTS = 3


@dataclass(frozen=True)
class Built:
    package: str
    path: Path
    releases: int
    added: int
    parsed: int
    """Distinct source files that had to be parsed."""
    skipped: tuple[str, ...]
    """Wheels that could not be read, each with the reason. The next run tries them again."""


def build(package: str, folder: Path, base: Path | None = None, progress: Callable[[str], None] = print) -> Built:
    """Add the releases that `folder`'s index lacks, starting from `base` if that is fuller. Stopping loses little."""
    package = registry.normalise(package)
    listed = registry.wheels(package, registry.configured_sources())
    if not listed:
        raise TriageError(f"The package index has no final release of {package} with a wheel.")
    path = folder / f"{package}{store.SUFFIX}"
    return _extend(
        _fullest_sound([file for file in (path, base) if file and file.exists()], path), listed, path, progress
    )


def _fullest_sound(files: list[Path], target: Path) -> IndexDraft:
    for file in sorted(files, key=_release_count, reverse=True):
        try:
            return IndexDraft(file)
        except store.Damaged:
            if file == target:
                target.unlink()
    return IndexDraft()


def _release_count(path: Path) -> int:
    """A file that does not even open counts as the fullest, so that it is the first to be replaced."""
    with suppress(store.Damaged), closing(store.connect(path)) as database:
        return len(store.read_releases(database))
    return sys.maxsize


def _extend(
    draft: IndexDraft, listed: dict[str, list[DistributionPackage]], path: Path, progress: Callable[[str], None]
) -> Built:
    before = saved = list(draft.releases)
    yanked = {version for version, wheels in listed.items() if all(wheel.is_yanked for wheel in wheels)}
    draft.releases = [replace(old, yanked=old.version in yanked or old.version not in listed) for old in before]
    known = {release.version for release in before}
    releases = (registry.release_of(version, wheels) for version, wheels in listed.items() if version not in known)
    wanted = [release for release in releases if (release.date or SINCE) >= SINCE]
    skipped, saved_at = [], time.monotonic()
    try:
        for count, release in enumerate(wanted, 1):
            progress(f"{path.stem} {release.version} ({count} of {len(wanted)})")
            wheel = min(listed[release.version], key=_preference)
            try:
                _add(draft, release, release.version in yanked, _download(wheel))
            except (zipfile.BadZipFile, zlib.error, requests.HTTPError, DigestMismatchError) as error:
                skipped.append(f"{wheel.filename}: {_reason(error)}")
            if time.monotonic() - saved_at > _CHECKPOINT_SECONDS:
                draft.save(path)
                saved, saved_at = list(draft.releases), time.monotonic()
    finally:
        if draft.releases != saved:
            draft.save(path)
    added = len(draft.releases) - len(before)
    return Built(path.stem, path, len(draft.releases), added, draft.parsed, tuple(skipped))


def _add(draft: IndexDraft, release: registry.Release, yanked: bool, content: bytes) -> None:
    # Syntax trees hold no cycles, and the collector's passes over them would double the time.
    gc.disable()
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as wheel:
            draft.add(release, yanked, wheel)
    finally:
        gc.enable()


def _preference(wheel: DistributionPackage) -> tuple[bool, bool, int]:
    """All of a release's wheels hold the same Python files, and those for macOS hold no CUDA libraries."""
    return not wheel.filename.endswith("-any.whl"), "macosx" not in wheel.filename, wheel.size or 0


def _download(wheel: DistributionPackage) -> bytes:
    for attempt in range(1, _ATTEMPTS + 1):
        try:
            response = requests.get(wheel.url, timeout=_TIMEOUT)
            break
        except requests.RequestException as error:
            if attempt == _ATTEMPTS:
                raise registry.Unreachable(
                    f"Could not download {wheel.filename} ({type(error).__name__}). Run again to carry on from there."
                ) from None
    response.raise_for_status()
    if wheel.digests:
        checker = DigestChecker(wheel.digests, wheel.filename)
        checker.update(response.content)
        checker.finalize()
    return response.content


def _reason(error: Exception) -> str:
    """An HTTP error's own text quotes the URL, which may hold a password."""
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"HTTP {error.response.status_code}"
    return str(error)

"""Bring a package's release index up to date with its published releases."""

import datetime
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import requests
from packaging.version import Version

from triage import packages
from triage.errors import TriageError
from triage.files import write_atomically
from triage.releases import increments, registry, store
from triage.releases.archives import open_archive, preferred
from triage.releases.download import Unreadable
from triage.releases.draft import IndexDraft
from triage.releases.index import SHIPPED, PackageIndex, fullest

_SINCE = 2022
_CHECKPOINT_SECONDS = 180.0


@dataclass(frozen=True)
class Built:
    package: str
    path: Path
    """The file that was written, or else the last one of the index."""
    releases: int
    added: int
    parsed: int
    """Distinct source files that had to be parsed."""
    skipped: tuple[str, ...]
    """Releases that could not be read, each with the reason. The next run tries them again."""


def build(
    package: str,
    folder: Path,
    base: Path | None = None,
    progress: Callable[[str], None] = print,
    *,
    own: tuple[packages.Package, ...] = (),
    up_to: str | None = None,
    deadline: float = math.inf,
) -> Built:
    """Write into `folder` the releases that the fullest index in `folder` or `base` lacks. Stopping loses little.

    `own` is a team's `packages` setting. With `up_to`, that release is added first, then those between it and the
    index's newest. `deadline` is a `time.monotonic()`.
    """
    package = registry.normalise(package)
    listed = registry.distributions(package, registry.configured_sources())
    if not listed:
        raise TriageError(f"The package index has no final release of {package}.")
    folders = (folder, base) if base else (folder,)
    parent = fullest(package, folders) if up_to else _sound(package, folders)
    row = packages.named(package, own) or packages.Package(package)
    draft = IndexDraft(parent, row)
    old = parent.releases if parent else []
    yanked = {version for version, files in listed.items() if all(file.is_yanked for file in files)}
    old_yanked = {item.version for item in old if item.version in yanked or item.version not in listed}
    since = datetime.date(row.since or _SINCE, 1, 1)
    releases = (
        registry.release_of(version, listed[version]) for version in listed if not parent or not parent.bit(version)
    )
    wanted = [item for item in releases if (item.date or since) >= since]
    wanted = _leading_to(up_to, wanted, parent) if up_to else wanted
    path = parent.files[-1] if parent else folder / f"{package}{store.SUFFIX}"
    skipped, saved, saved_at = [], 0, time.monotonic()
    try:
        with requests.Session() as session:
            for count, release in enumerate(wanted, 1):
                progress(f"{package} {release.version} ({count} of {len(wanted)})")
                file = preferred(listed[release.version])
                try:
                    draft.add(release, release.version in yanked, open_archive(file, session, deadline), deadline)
                except Unreadable as error:
                    skipped.append(f"{file.filename}: {error}")
                if draft.releases and time.monotonic() - saved_at > _CHECKPOINT_SECONDS:
                    path = draft.save(folder, package, old_yanked)
                    saved, saved_at = len(draft.releases), time.monotonic()
    finally:
        if len(draft.releases) > saved or old_yanked != {item.version for item in old if item.yanked}:
            path = draft.save(folder, package, old_yanked)
    return Built(package, path, len(old) + len(draft.releases), len(draft.releases), draft.parsed, tuple(skipped))


def _leading_to(version: str, releases: list[registry.Release], parent: PackageIndex | None) -> list[registry.Release]:
    """Newest first, and none if that version is not published."""
    floor, top = Version(parent.newest.version if parent else "0"), Version(version)
    found = [item for item in reversed(releases) if floor < Version(item.version) <= top]
    return found if found and Version(found[0].version) == top else []


def seed(package: str, folder: Path) -> None:
    """Copy the shipped index into a folder that has none, so that the folder can be used alone."""
    shipped = fullest(package, [SHIPPED])
    for path in shipped.files if shipped and not (folder / shipped.path.name).exists() else ():
        write_atomically(folder / path.name, path.read_bytes())


def _sound(package: str, folders: tuple[Path, ...]) -> PackageIndex | None:
    """The fullest index, once the first folder is rid of damaged files and of increments that nothing leads to."""
    for path in (folders[0] / f"{package}{store.SUFFIX}", *folders[0].glob(increments.name_of(package, "*"))):
        try:
            if path.exists():
                store.check(path)
        except store.Damaged:
            path.unlink()
    index = fullest(package, folders)
    for path in folders[0].glob(increments.name_of(package, "*")):
        if index is None or path not in index.files:
            path.unlink()
    return index

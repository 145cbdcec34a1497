"""Before a diagnosis: index the reporter's release of a package, if it is newer than the index."""

import contextlib
import re
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from packaging.version import Version

from triage import packages
from triage.errors import TriageError
from triage.files import write_atomically
from triage.releases.index import SHIPPED, open_index, own_folder
from triage.releases.versions import parse_version
from triage.report import Failure
from triage.settings import Settings

_RETRY_SECONDS = 24 * 3600
_LONGEST_MESSAGE = 500


def fetch_newer(failure: Failure, stated: Mapping[str, str], settings: Settings) -> list[str]:
    """Returns a note for each index that the failure needs and that is damaged or could not catch up in time."""
    notes = []
    deadline = time.monotonic() + settings.fetch_seconds
    for package in dict.fromkeys(_involved(failure, stated, settings)):
        try:
            index = open_index(package, settings.cache_dir)
        except TriageError as error:
            notes.append(f"The release index of `{package}` was not used: {error}")
            continue
        version, row = parse_version(stated.get(package)), packages.named(package, settings.packages)
        if not (version and row and settings.fetch_seconds) or version.is_prerelease or settings.offline:
            continue
        is_newer = Version(version.public) > Version(index.newest.version) if index else row in settings.packages
        if is_newer and not _fetch(package, version.public, settings, deadline):
            notes.append(f"{package} {version.public} is not indexed yet. Run `triage index releases {package}`.")
    return notes


def _involved(failure: Failure, stated: Mapping[str, str], settings: Settings) -> Iterator[str]:
    """The packages in the frames, and those with a known version that the message names."""
    for frame in (frame for error in failure.errors for frame in error.frames if frame.package not in (None, "python")):
        row = packages.providing(frame.module, settings.packages)
        yield row.name if row else frame.package or ""
    for word in dict.fromkeys(re.findall(r"\w+", failure.message[:_LONGEST_MESSAGE])):
        row = packages.providing(word, settings.packages)
        if row and row.name in stated:
            yield row.name


def _fetch(package: str, version: str, settings: Settings, deadline: float) -> bool:
    """False only if the time ran out. That, or a version that was never published, is not tried again for a day."""
    from triage.releases import registry
    from triage.releases.build import build

    folder = own_folder(settings.cache_dir)
    tried = folder / "tried" / f"{package}-{version[:40]}"
    with contextlib.suppress(OSError):
        if time.time() - tried.stat().st_mtime < _RETRY_SECONDS:
            return tried.read_bytes() != b"slow"
    try:
        with registry.pausing_after_failure():
            build(package, folder, SHIPPED, lambda _: None, own=settings.packages, up_to=version, deadline=deadline)
    except registry.OutOfTime:
        index = open_index(package, settings.cache_dir)
        if not (index and index.bit(version)):
            _remember(tried, "slow")
            return False
    except (TriageError, OSError):
        return True
    _remember(tried, "")
    return True


def _remember(path: Path, outcome: str) -> None:
    with contextlib.suppress(OSError):
        write_atomically(path, outcome)

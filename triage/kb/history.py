"""Conditions on the release index: a name that a release added, or removed, or that any release has."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from packaging.version import Version

from triage.releases.history import History, history_of
from triage.releases.index import open_index

CAPTURED = frozenset({"since", "since_major", "since_minor", "before", "has_it", "gone", "gone_major"})
"""The values that these conditions set."""
SHIPPED_ONLY = Path(os.devnull)
"""In place of a cache folder, where only the shipped index is to be read."""

Releases = Mapping[str, Sequence[str]]


def indexed(name: str, versions: Releases, cache_dir: Path) -> dict[str, str] | None:
    return {} if _known(name, cache_dir) else None


def added(name: str, versions: Releases, cache_dir: Path) -> dict[str, str] | None:
    """Holds if an upgrade can bring the name. One that is gone again counts only for a reporter from before it."""
    history = _known(name, cache_dir)
    if history is None:
        return None
    index = history.index
    ordered = index.versions(index.everything)
    reported = index.bits_of(versions.get(index.package, ()))
    firsts = [first for first, _ in history.spans if first != ordered[0]]
    later = [first for first in firsts if reported and Version(first) > Version(index.versions(reported)[-1])]
    if not later and (history.removed or not firsts):
        return None
    since = later[0] if later else firsts[-1]
    earlier = [item.version for item in index.listed(index.everything)[: ordered.index(since)] if not item.yanked]
    parsed = Version(since)
    values = {"since": since, "since_major": str(parsed.major), "since_minor": str(parsed.minor)}
    if earlier:
        values["before"] = earlier[-1]
    if reported and not reported & ~history.present:
        values["has_it"] = index.versions(reported)[-1]
    return values


def removed(name: str, versions: Releases, cache_dir: Path) -> dict[str, str] | None:
    history = _known(name, cache_dir)
    if history is None or not history.removed:
        return None
    ordered = history.index.versions(history.index.everything)
    gone = ordered[ordered.index(history.spans[-1][1]) + 1]
    return {"gone": gone, "gone_major": str(Version(gone).major)}


def newest_release(package: str, cache_dir: Path) -> str | None:
    index = open_index(package, cache_dir)
    return index.newest.version if index else None


def is_release(package: str, version: str, cache_dir: Path) -> bool:
    index = open_index(package, cache_dir)
    return index is not None and version in index.versions(index.everything)


def _known(name: str, cache_dir: Path) -> History | None:
    history = history_of(name, cache_dir)
    return history if history and history.present else None

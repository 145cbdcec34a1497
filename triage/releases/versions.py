"""The versions that a reporter is on, from what they wrote and from what their frames show."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from packaging.version import InvalidVersion, Version

from triage.releases.dating import date
from triage.releases.index import PackageIndex, index_of_module
from triage.report.model import Frame, Report

INSTALLED = re.compile(r"(?:site|dist)-packages")


@dataclass(frozen=True)
class Versions:
    stated: str | None = None
    inferred: tuple[str, ...] = ()
    """The releases that every frame fits, oldest first. Empty when the frames do not settle it."""
    near: bool = False
    """There is one frame, or the frames lie in a source checkout: an edit could make another release fit by chance."""
    installed: bool = False
    """`stated` was read from the interpreter that ran the job."""

    @property
    def disagree(self) -> bool:
        """Whether the frames contradict the stated version. They cannot contradict a development build."""
        stated = parse_version(self.stated)
        if not stated or stated.is_prerelease or not self.inferred:
            return False
        return Version(stated.public) not in map(Version, self.inferred)

    @property
    def candidates(self) -> tuple[str, ...]:
        """The versions that the reporter may be on."""
        return (self.stated,) if self.stated and not self.disagree else self.inferred


def parse_version(text: str | None) -> Version | None:
    try:
        return Version(text or "")
    except InvalidVersion:
        return None


def versions_of(report: Report, cache_dir: Path) -> Mapping[str, Versions]:
    """Keyed by normalised distribution name."""
    found = {package: Versions(version) for package, version in report.stated.items()}
    for index, frames in _frames_by_index(report, cache_dir).items():
        stated = report.stated.get(index.package)
        # A development or unindexed build shares most lines with its neighbours, which would be a false claim.
        if stated and not index.bit(stated):
            continue
        fitting = date(frames, index)
        # One frame is too little to contradict the reporter.
        if stated and not fitting & index.bit(stated) and len(set(frames)) == 1:
            continue
        if fitting and (fitting != index.everything or len(index.releases) == 1):
            near = len(set(frames)) == 1 or not any(INSTALLED.search(frame.path) for frame in frames)
            found[index.package] = Versions(stated, index.versions(fitting), near)
    return found


def _frames_by_index(report: Report, cache_dir: Path) -> dict[PackageIndex, list[Frame]]:
    """Only the main failure counts: another crash in the same report may come from before an upgrade."""
    by_root: dict[str, list[Frame]] = {}
    for error in report.failure.errors if report.failure else ():
        for frame in error.frames:
            if frame.package != "python" and frame.module.endswith(".py"):
                by_root.setdefault(frame.module.removesuffix(".py").partition("/")[0], []).append(frame)
    by_index: dict[PackageIndex, list[Frame]] = {}
    for root, frames in by_root.items():
        if index := index_of_module(root, cache_dir):
            by_index.setdefault(index, []).extend(frames)
    return by_index

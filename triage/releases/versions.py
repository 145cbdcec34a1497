"""The versions that a reporter is on, from what they wrote and from what their frames show."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from packaging.version import InvalidVersion, Version

from triage.report.model import Report


@dataclass(frozen=True)
class Versions:
    stated: str | None = None
    inferred: tuple[str, ...] = ()
    """The releases that every frame fits, oldest first. Empty when the frames do not settle it."""

    @property
    def disagree(self) -> bool:
        """Whether the frames contradict the stated version. They cannot contradict a development build."""
        stated = final_release(self.stated)
        return bool(stated and self.inferred and stated not in map(Version, self.inferred))

    @property
    def candidates(self) -> tuple[str, ...]:
        """The versions that the reporter may be on."""
        return (self.stated,) if self.stated and not self.disagree else self.inferred


def final_release(version: str | None) -> Version | None:
    """The published release that a version names (2.4.0 for `2.4.0+cu118`), or None for any other build."""
    try:
        parsed = Version(version or "")
    except InvalidVersion:
        return None
    return None if parsed.is_prerelease else Version(parsed.public)


def versions_of(report: Report, cache_dir: Path) -> Mapping[str, Versions]:
    """Keyed by normalised distribution name."""
    return {package: Versions(version) for package, version in report.stated.items()}

"""The reporter's environment, as far as the report shows it, and what its packages require of each other."""

import functools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from triage.packages import named
from triage.releases.dating import python_of
from triage.releases.index import PackageIndex, open_index
from triage.releases.store import IndexedRelease
from triage.releases.versions import Versions, parse_version
from triage.report.model import Report


@dataclass(frozen=True)
class Limit:
    """The releases of a package that something else in the environment accepts."""

    package: str
    """The one that sets the limit, or `python`."""
    reason: str
    releases: int


@dataclass(frozen=True)
class Installed:
    versions: Mapping[str, Versions]
    python: str | None
    cache_dir: Path

    @classmethod
    def of(cls, report: Report, versions: Mapping[str, Versions], cache_dir: Path) -> "Installed":
        frames = [frame for error in report.failure.errors for frame in error.frames] if report.failure else []
        return cls(versions, python_of(frames) or report.python, cache_dir)

    def index(self, package: str | None) -> PackageIndex | None:
        return open_index(package, self.cache_dir) if package else None

    def candidates(self, package: str) -> tuple[str, ...]:
        return self.versions.get(package, Versions()).candidates

    def releases(self, index: PackageIndex) -> int:
        """The indexed releases that the reporter may be on. Empty if the report does not say."""
        return index.bits_of(self.candidates(index.package))

    def around(self, index: PackageIndex) -> int:
        """The same, or for a build from source, the releases on either side of it."""
        version = parse_version(next(iter(self.candidates(index.package)), None))
        if version is None or self.releases(index):
            return self.releases(index)
        ordered = index.versions(index.everything)
        row, base = named(index.package), Version(version.base_version)
        follows = row and version.is_devrelease and base < Version(row.dev_follows_until)
        before = sum(Version(other) <= base if follows else Version(other) < version for other in ordered)
        return index.bits_of(ordered[max(before - 1, 0) : before + 1])

    def label(self, package: str) -> str:
        """`trl 0.14.0`, or `your trl` if the report does not settle the version."""
        known = [version for version in map(parse_version, self.candidates(package)) if version]
        return f"{package} {known[0].public}" if len(known) == 1 else f"your {package}"

    def limits(self, index: PackageIndex) -> Iterator[Limit]:
        """Where the other package's version is one of several, a release that any of them accepts will do."""
        if self.python:
            yield Limit("python", f"Python {'.'.join(self.python.split('.')[:2])}", index.running_on(self.python))
        for package in self.versions:
            other = self.index(package) if package != index.package else None
            installed = other.listed(self.releases(other)) if other else []
            wanted = [self.requirements(release).get(index.package) for release in installed]
            specifiers = list(dict.fromkeys(requirement.specifier for requirement in wanted if requirement))
            if specifiers and None not in wanted:
                reason = f"{package} {installed[-1].version} (needs {index.package}{written(specifiers[-1])})"
                yield Limit(package, reason, functools.reduce(int.__or__, (within(index, item) for item in specifiers)))

    def requirements(self, release: IndexedRelease) -> Mapping[str, Requirement]:
        return _requirements(release.requires, self.python)

    def accepting(self, index: PackageIndex, package: str, version: str) -> int:
        """The releases whose declared requirements allow that version of another package."""
        wanted = ((release, self.requirements(release).get(package)) for release in index.releases)
        allowing = (item for item, need in wanted if not need or need.specifier.contains(version, prereleases=True))
        return index.bits_of(release.version for release in allowing)

    def unmet(self, release: IndexedRelease) -> Iterator[Requirement]:
        """A release's requirements that the reporter's packages are known not to meet."""
        for package, requirement in self.requirements(release).items():
            installed = [Version(item.base_version) for item in map(parse_version, self.candidates(package)) if item]
            if installed and not any(item in requirement.specifier for item in installed):
                yield requirement


def within(index: PackageIndex, specifier: SpecifierSet) -> int:
    return sum(1 << position for position, version in enumerate(index.parsed_versions) if version in specifier)


def written(specifier: SpecifierSet) -> str:
    """Its bounds, lowest first. A long list of excluded releases is left out."""
    parts = sorted(specifier, key=lambda part: (part.operator[0] != ">", part.operator == "!=", part.version))
    bounds = [part for part in parts if part.operator != "!="]
    return ",".join(map(str, parts if len(parts) <= 4 or not bounds else bounds))


@functools.lru_cache(256)
def _requirements(lines: tuple[str, ...], python: str | None) -> dict[str, Requirement]:
    """Those that apply everywhere, and those that apply on this Python."""
    environment = {"python_version": ".".join(python.split(".")[:2])} if python else None
    found = {}
    for requirement in filter(None, map(_parsed, lines)):
        marker = requirement.marker
        if marker is None or (environment and "platform" not in str(marker) and marker.evaluate(environment)):
            found[str(canonicalize_name(requirement.name))] = requirement
    return found


@functools.lru_cache(4096)
def _parsed(line: str) -> Requirement | None:
    try:
        return Requirement(line)
    except InvalidRequirement:
        return None

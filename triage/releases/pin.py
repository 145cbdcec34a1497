"""Choose the nearest release that has a name, within what the other installed packages allow."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from triage.releases.history import History
from triage.releases.index import PackageIndex, open_index
from triage.releases.resolve import releases_of, resolve
from triage.releases.store import IndexedRelease
from triage.releases.versions import Versions, parse_version
from triage.report.model import Frame

_FROM_IMPORT = re.compile(r"from (?P<module>\w[\w.]*) import \(?(?P<names>[\w ,]*)")
_MOST_COMPANIONS = 12


@dataclass(frozen=True)
class Pin:
    package: str
    version: str
    current: str | None
    """The version to go back to; None if the report does not settle it."""
    upgrade: bool
    also_moves: tuple[str, ...] = ()
    """The new release's requirements that the installed packages do not meet."""

    @property
    def undo(self) -> str | None:
        return f"pip install {self.package}=={self.current}" if self.current else None


@dataclass(frozen=True)
class Limit:
    """The releases of a package that something else in the environment accepts."""

    reason: str
    releases: int


def limits_on(
    index: PackageIndex, versions: Mapping[str, Versions], python: str | None, cache_dir: Path
) -> Iterator[Limit]:
    """Where the other package's version is one of several, a release that any of them accepts will do."""
    if python:
        yield Limit(f"Python {'.'.join(python.split('.')[:2])}", index.running_on(python))
    for package, known in versions.items():
        other = open_index(package, cache_dir) if package != index.package else None
        installed = other.listed(other.bits_of(known.candidates)) if other else []
        wanted = [_requirements(release, python).get(index.package) for release in installed]
        requirements = list(dict.fromkeys(filter(None, wanted)))
        if requirements and None not in wanted:
            accepted = (
                position
                for position, version in enumerate(index.parsed_versions)
                if any(version in requirement.specifier for requirement in requirements)
            )
            reason = f"{package} {installed[-1].version} (needs {index.package}{requirements[-1].specifier})"
            yield Limit(reason, sum(1 << position for position in accepted))


def with_companions(index: PackageIndex, asker: Frame, versions: Mapping[str, Versions], cache_dir: Path) -> int:
    """The releases that have everything else that the failing import statement, or its file, takes from that module."""
    statement = _FROM_IMPORT.match(asker.code)
    if not statement:
        return index.everything
    names = {words[0] for words in map(str.split, statement["names"].split(",")) if words}
    other = open_index(asker.package, cache_dir) if asker.package else None
    if other and (file := other.file(asker.module)):
        installed = other.bits_of(versions.get(other.package, Versions()).candidates)
        for words, releases in (fact for symbol in file.facts if "." not in symbol for fact in file.about(symbol)):
            if words[:2] == ["import", statement["module"]] and installed and not installed & ~releases:
                names.update(words[2:])
    having = index.everything
    for name in sorted(names)[:_MOST_COMPANIONS]:
        having &= releases_of(resolve(index, f"{statement['module']}.{name}")) or index.everything
    return having


def nearest(history: History, allowed: int, versions: Mapping[str, Versions], python: str | None) -> Pin | None:
    """The first allowed release after the reporter's, else the last one before it."""
    index = history.index
    choices = [release for release in index.listed(history.present & allowed) if not release.yanked]
    if not choices:
        return None
    candidates = versions.get(index.package, Versions()).candidates
    failing = [version for version in candidates if not index.bit(version) & history.present]
    current = parse_version(failing[-1]) if failing else None
    if current:
        later = [release for release in choices if Version(release.version) > current]
    else:
        since = Version(history.spans[-1][0])
        later = [] if history.removed else [release for release in choices if Version(release.version) >= since]
    chosen = later[0] if later else choices[-1]
    undo = current.public if current and len(failing) == 1 and not current.is_prerelease else None
    return Pin(index.package, chosen.version, undo, bool(later), _unmet(chosen, versions, python))


def _unmet(release: IndexedRelease, versions: Mapping[str, Versions], python: str | None) -> tuple[str, ...]:
    unmet = []
    for package, requirement in _requirements(release, python).items():
        installed = list(filter(None, map(parse_version, versions.get(package, Versions()).candidates)))
        if installed and not any(requirement.specifier.contains(item, prereleases=True) for item in installed):
            unmet.append(f"{package}{requirement.specifier}")
    return tuple(unmet)


def _requirements(release: IndexedRelease, python: str | None) -> dict[str, Requirement]:
    """Those that apply everywhere, and those that apply on this Python."""
    environment = {"python_version": ".".join(python.split(".")[:2])} if python else None
    found = {}
    for line in release.requires:
        try:
            requirement = Requirement(line)
        except InvalidRequirement:
            continue
        marker = requirement.marker
        if marker is None or (environment and "platform" not in str(marker) and marker.evaluate(environment)):
            found[str(canonicalize_name(requirement.name))] = requirement
    return found

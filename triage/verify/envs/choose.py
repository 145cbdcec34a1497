"""Choosing the releases that a repro runs on, and the date that everything else is resolved at."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from triage.kb.schema import Package, Repro
from triage.releases.registry import Release, Unreachable, published
from triage.settings import Settings
from triage.verify.result import NotRun

# Before this, too few packages have wheels for Python 3.11.
_EARLIEST = datetime.date(2023, 2, 15)


@dataclass(frozen=True)
class EnvironmentRequest:
    """An environment, as asked for."""

    torch: str | None
    packages: Mapping[str, str]
    """Each name with a version specifier, which may be empty."""
    date: datetime.date | None
    preferred: Mapping[str, str] = field(default_factory=dict)
    """Versions to keep unless a requirement forces a move."""


def choose(repro: Repro, reported: Mapping[str, str], settings: Settings) -> EnvironmentRequest:
    """The reporter's releases where the repro supports them, else the nearest that it does, else its own."""
    packages = {}
    dates = []
    for name, package in repro.packages.items():
        if name == "torch":
            continue
        wanted = reported.get(name) or package.default
        release = _nearest(name, package.range, wanted, settings) if wanted else None
        packages[name] = f"=={release.version}" if release else package.range
        dates.append(release.date if release else None)
    torch = repro.packages.get("torch")
    return EnvironmentRequest(_torch(torch, settings) if torch else None, packages, _latest(dates))


def with_requirements(
    request: EnvironmentRequest, installed: Mapping[str, str], requirements: Sequence[str], settings: Settings
) -> EnvironmentRequest:
    """The smallest step from a failing environment that satisfies the requirements."""
    torch, dates = request.torch, [request.date]
    packages = dict.fromkeys(request.packages, "")
    for requirement in map(Requirement, requirements):
        name, span = canonicalize_name(requirement.name), str(requirement.specifier)
        if name in installed:
            release = _nearest(name, span, installed[name], settings)
            packages[name] = f"=={release.version}"
        else:
            release = _nearest(name, span, "0", settings)
            packages[name] = span
        if name == "torch":
            torch = release.version
            del packages[name]
        else:
            dates.append(release.date)
    return EnvironmentRequest(torch, packages, _latest(dates), preferred=installed)


def same_release(left: str, right: str) -> bool:
    return Version(Version(left).base_version) == Version(right)


def _torch(package: Package, settings: Settings) -> str:
    """One torch serves every environment, unless the bug is in another."""
    if settings.torch in SpecifierSet(package.range):
        return settings.torch
    return package.default or _nearest("torch", package.range, settings.torch, settings).version


def _nearest(name: str, span: str, wanted: str, settings: Settings) -> Release:
    try:
        releases = published(name, settings.cache_dir, settings.offline)
    except Unreachable as error:
        raise NotRun(str(error)) from None
    specifier = SpecifierSet(span)
    allowed = [release for release in releases if release.version in specifier]
    if not allowed:
        raise NotRun(f"The package index has no wheel of {name}{span}.")
    target = Version(wanted)
    return next((release for release in reversed(allowed) if Version(release.version) <= target), allowed[0])


def _latest(dates: Sequence[datetime.date | None]) -> datetime.date | None:
    known = [date for date in dates if date]
    return max(*known, _EARLIEST) if known else None

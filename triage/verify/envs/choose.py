"""Choosing the releases that a repro runs on, and the date that everything else is resolved at."""

import datetime
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from triage.kb.schema import PackageRange, Repro
from triage.releases.registry import Release, Unreachable, published
from triage.settings import Settings
from triage.verify.envs.uv import NoIndex, Unresolvable

# Before this, too few packages have wheels for Python 3.11.
_EARLIEST = datetime.date(2023, 2, 15)
# A repro needs these in order to run, but is seldom about them.
_SUPPORTING = ("accelerate", "torch")
BOUND_TO_TORCH = ("torchao", "torchaudio", "torchvision")
"""Each release of these is compiled for one release of torch."""


@dataclass(frozen=True)
class EnvironmentRequest:
    """An environment, as asked for."""

    torch: str | None
    packages: Mapping[str, str]
    """Each name with a version specifier, which may be empty."""
    date: datetime.date | None
    preferred: Mapping[str, str] = field(default_factory=dict)
    """Versions to keep unless a requirement forces a move."""


def deciding(repro: Repro) -> tuple[str, ...]:
    """The packages that the repro pins or restricts, or else its main library. torch joins one built for it."""
    restricted = [name for name, package in repro.packages.items() if package.default or package.range]
    main = [*(name for name in repro.packages if name not in _SUPPORTING), *sorted({*repro.packages} & {*_SUPPORTING})]
    bound = ["torch"] if "torch" in repro.packages and {*BOUND_TO_TORCH} & {*repro.packages} else []
    return tuple(dict.fromkeys([*(restricted or main[:1]), *bound]))


def as_reported(repro: Repro, reported: Mapping[str, str], settings: Settings) -> EnvironmentRequest:
    """The reporter's releases, inside the repro's ranges or not, and the rest as of their date."""
    releases = {name: nearest(name, "", reported[name], settings) for name in _libraries(repro) if name in reported}
    return _request(repro, releases, settings)


def choose(repro: Repro, reported: Mapping[str, str], settings: Settings) -> EnvironmentRequest:
    """The reporter's releases where the repro supports them, else the nearest that it does, else its own."""
    releases = {
        name: nearest(name, package.range, wanted, settings)
        for name, package in _libraries(repro).items()
        if (wanted := reported.get(name) or package.default)
    }
    return _request(repro, releases, settings)


def current(repro: Repro, settings: Settings) -> EnvironmentRequest | None:
    """The newest releases. None if the repro's ranges end before them."""
    newest = {name: releases_of(name, "", settings)[-1] for name in _libraries(repro)}
    if any(release.version not in SpecifierSet(repro.packages[name].range) for name, release in newest.items()):
        return None
    request = _request(repro, {name: newest[name] for name in deciding(repro) if name in newest}, settings)
    return EnvironmentRequest(request.torch, request.packages, latest(release.date for release in newest.values()))


def same_release(left: str, right: str) -> bool:
    return Version(Version(left).base_version) == Version(Version(right).base_version)


def releases_of(name: str, span: str, settings: Settings) -> list[Release]:
    """Those in the range, oldest first. There is at least one."""
    try:
        releases = published(name, settings.cache_dir, settings.offline)
    except Unreachable as error:
        raise NoIndex(str(error)) from None
    specifier = SpecifierSet(span)
    if allowed := [release for release in releases if release.version in specifier]:
        return allowed
    raise Unresolvable(f"The package index has no wheel of {name}{span}.")


def nearest(name: str, span: str, wanted: str, settings: Settings) -> Release:
    """The last release in the range that is not after `wanted`, or else the first."""
    allowed, target = releases_of(name, span, settings), Version(wanted)
    return next((release for release in reversed(allowed) if Version(release.version) <= target), allowed[0])


def latest(dates: Iterable[datetime.date | None]) -> datetime.date | None:
    known = [date for date in dates if date]
    return max(*known, _EARLIEST) if known else None


def _libraries(repro: Repro) -> dict[str, PackageRange]:
    return {name: package for name, package in repro.packages.items() if name != "torch"}


def _request(repro: Repro, releases: Mapping[str, Release], settings: Settings) -> EnvironmentRequest:
    packages = {name: package.range for name, package in _libraries(repro).items()}
    packages |= {name: f"=={release.version}" for name, release in releases.items()}
    torch = repro.packages.get("torch")
    date = latest(release.date for release in releases.values())
    return EnvironmentRequest(_torch(torch, settings) if torch else None, packages, date)


def _torch(package: PackageRange, settings: Settings) -> str:
    """One torch serves every environment, unless the bug is in another."""
    if settings.torch in SpecifierSet(package.range):
        return settings.torch
    return package.default or nearest("torch", package.range, settings.torch, settings).version

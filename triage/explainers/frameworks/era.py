"""A crash inside a library whose release is outside, or newer than, what the framework's release was written for."""

import datetime
from collections.abc import Iterator

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from triage.answer import Finding, Fix
from triage.explainers.case import Case
from triage.explainers.frameworks.which import framework_of
from triage.explainers.versions import wording
from triage.quoting import one_of, quoted
from triage.releases.index import PackageIndex
from triage.releases.installed import within, written
from triage.releases.pin import pin_for
from triage.releases.resolve import union
from triage.releases.store import IndexedRelease
from triage.releases.versions import parse_version
from triage.report import Frame

# Frameworks subclass these and call their internals.
_EXTENDED = ("transformers", "trl", "peft", "vllm", "sglang", "deepspeed", "accelerate")
_PASSED_OVER = ("python", "torch", "numpy", "datasets")
_MISMATCHES = ("AttributeError", "ImportError", "KeyError", "ModuleNotFoundError", "TypeError", "UnboundLocalError")


def explain(case: Case) -> Iterator[Finding]:
    frames = next((error.frames for error in case.failure.errors if error.frames), ())
    site = next((frame for frame in reversed(frames) if frame.package not in _PASSED_OVER), None)
    if not (site and site.package in _EXTENDED):
        return
    installed = case.installed
    framework, library = installed.index(framework_of(case.report)), installed.index(site.package)
    have = [Version(item.base_version) for item in map(parse_version, installed.candidates(site.package)) if item]
    if not (framework and library and have):
        return
    is_mismatch = case.failure.type in _MISMATCHES and "NoneType" not in case.failure.message[:200]
    if releases := _possible(framework, case):
        yield from _against_releases(framework, releases, library, have, is_mismatch, case)
    elif is_mismatch and library.package == "trl":
        yield from _new_function(framework.package, library, site, case)


def _possible(framework: PackageIndex, case: Case) -> list[IndexedRelease]:
    """Oldest first. A checkout lies anywhere up to the next release, and none is named if that is yet to come."""
    known = case.versions.get(framework.package)
    releases = framework.listed(case.installed.around(framework))
    if not (known and releases):
        return []
    stated = parse_version(known.stated)
    if stated and stated > Version(framework.newest.version):
        return []
    if known.near and not stated:
        later = [item for item in framework.listed(framework.everything) if _is_after(item, releases[-1])]
        return [*releases, later[0]] if later else []
    return releases


def _is_after(release: IndexedRelease, other: IndexedRelease) -> bool:
    return Version(release.version) > Version(other.version)


def _accepted(release: IndexedRelease, package: str) -> list[SpecifierSet]:
    """Its bounds on that package, for any platform. An extra counts if it is named after the package."""
    found = []
    for line in (line for line in (*release.requires, *release.extras) if line.lower().startswith(package)):
        try:
            need = Requirement(line)
        except InvalidRequirement:
            continue
        is_wanted = line in release.requires or f'"{package}"' in str(need.marker)
        if canonicalize_name(need.name) == package and is_wanted:
            found.append(need.specifier)
    return found or [SpecifierSet()]


def _against_releases(
    framework: PackageIndex,
    releases: list[IndexedRelease],
    library: PackageIndex,
    have: list[Version],
    is_mismatch: bool,
    case: Case,
) -> Iterator[Finding]:
    installed, name, last = case.installed, library.package, releases[-1]
    bounds = [_accepted(release, name) for release in releases]
    suited = union(within(library, item) for item in bounds[-1])
    yours = f"{name} {one_of([str(version) for version in have])}"
    whose = f"{framework.package} {last.version}" + (", the latest that yours can be," if len(releases) > 1 else "")
    began = _series_date(library, min(have))
    if not any(version in item for version in have for items in bounds for item in items):
        cause = f"{whose} supports `{name}{written(bounds[-1][0])}`, and you have {yours}."
        if not is_mismatch and len(releases) == 1 and name in installed.requirements(last):
            return  # The explainer of declared requirements says so.
    elif began and last.date and began > last.date and not any(map(_has_ceiling, bounds[-1])):
        cause = f"{whose} is from {last.date}, and was written before your {yours}, whose series began on {began}."
        suited &= library.bits_of(item.version for item in library.releases if item.date and item.date <= last.date)
    else:
        return
    pin = pin_for(library, suited, installed, keep=framework.package)
    too_old = bool(pin and pin.upgrade)
    fixes = [] if too_old or last == framework.newest else [wording.upgrade_fix(framework.package)]
    yield Finding(
        f"era:{framework.package}:{name}",
        f"Your {name} is too {'old' if too_old else 'new'} for your {framework.package}",
        f"{cause} The crash is inside {name}.",
        "cause" if is_mismatch else "context",
        fixes=(*fixes, *([wording.pin_fix(pin)] if pin else [])),
        general=True,
    )


def _has_ceiling(specifier: SpecifierSet) -> bool:
    return any(part.operator[0] in "<=~" for part in specifier)


def _series_date(library: PackageIndex, version: Version) -> datetime.date | None:
    series = (item for item in library.releases if Version(item.version).release[:2] == version.release[:2])
    return min((item.date for item in series if item.date), default=None)


def _new_function(framework: str, library: PackageIndex, site: Frame, case: Case) -> Iterator[Finding]:
    """The framework's release is unknown. But it builds all of trl's inputs, and the code that refuses them is new."""
    file, theirs = library.file(site.module), library.listed(case.installed.releases(library))
    symbols = [symbol for symbol in file.facts if symbol.rpartition(".")[2] == site.function] if file else []
    having = library.listed(union(bits for symbol in symbols if file for _, bits in file.about(symbol)))
    if not (having and theirs) or having[0] == library.oldest:
        return
    first = having[0]
    if Version(first.version).release[:2] != Version(theirs[-1].version).release[:2]:
        return
    earlier = library.bits_of(item.version for item in library.releases if _is_after(first, item))
    pin = pin_for(library, earlier, case.installed)
    fixes: tuple[Fix, ...] = (wording.upgrade_fix(framework), *([wording.pin_fix(pin)] if pin else []))
    yield Finding(
        f"era:{framework}:{library.package}",
        f"Your {library.package} is probably too new for your {framework}",
        f"The failing function, {quoted(site.function)}, is new in {library.package} {first.version} ({first.date})."
        f" {framework} prepares what it is given, and a release from before then does not know of it.",
        fixes=fixes,
        general=True,
    )

"""Whether requirements can be installed beside the packages that someone has, and which of those must move."""

import datetime
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from triage.packages import named, normalise
from triage.releases.registry import Release
from triage.releases.versions import parse_version
from triage.settings import Settings
from triage.verify.envs import uv
from triage.verify.envs.choose import latest, nearest, releases_of, same_release
from triage.verify.envs.resolutions import kept
from triage.verify.envs.uv import Unresolvable

_LOOKUPS_AT_ONCE = 8


@dataclass(frozen=True)
class Pins:
    moves: Mapping[str, str]
    """The release of each required package that is not there yet, then of each listed package that must move."""
    wheels: Mapping[str, str]
    """With all of an environment given as `installed`, everything that installing `moves` adds or replaces."""
    versions: Mapping[str, str]
    """The whole resolution."""
    date: datetime.date | None

    @property
    def requirements(self) -> tuple[str, ...]:
        """The arguments of `pip install`. Empty when the requirements are satisfied already."""
        return tuple(f"{name}=={version}" for name, version in self.moves.items())


@dataclass(frozen=True)
class Assumed:
    """A repro's failing environment, which stands in for what the reporter has not said."""

    packages: Collection[str]
    versions: Mapping[str, str]
    date: datetime.date | None


def resolve_pins(
    requirements: Sequence[str],
    installed: Mapping[str, str],
    settings: Settings,
    python: str | None = None,
    assumed: Assumed | None = None,
) -> Pins:
    """The smallest step from `installed` that satisfies the requirements, for a Python version such as `3.10`.

    Only metadata is fetched. Of `installed`, only packages in the table are looked up; the others stay as they are
    where something depends on them. Raises Unresolvable, or another NotRun when the index does not answer.
    """
    assumed = assumed or Assumed((), {}, None)
    spans = {normalise(item.name): str(item.specifier) for item in map(Requirement, requirements)}
    have = {name: version.public for name, text in installed.items() if (version := parse_version(text))}
    listed = [name for name in have if named(name, settings.packages) or name in assumed.packages]
    with ThreadPoolExecutor(_LOOKUPS_AT_ONCE) as pool:
        found = list(pool.map(lambda name: _published(name, have[name], settings), listed))
    known = {name: release for name, release in zip(listed, found, strict=True) if release}
    start = {**assumed.versions, **have}
    targets = {name: _target(name, span, start.get(name), settings) for name, span in spans.items()}
    date = latest([assumed.date, *(release.date for release in (*known.values(), *targets.values()))])
    preferred = {**start, **{name: release.version for name, release in known.items()}}

    def resolved(wanted: Mapping[str, str], beside: Collection[str]) -> dict[str, str]:
        lines = [*(f"{name}{span}" for name, span in wanted.items()), *sorted({*beside} - {*wanted})]
        excluded = [] if "torch" in (*wanted, *beside) else ["torch"]
        undated = sorted({*have} - {*known, *spans})
        answer = kept(
            (lines, date, preferred, undated, python),
            settings,
            lambda: uv.resolve(
                lines,
                settings,
                date=date,
                excluded=excluded,
                preferred=preferred,
                undated=undated,
                python=python,
                leaves=["torch"],
            ),
        )
        return {name: Version(version).public for name, version in answer.versions.items()}

    wanted = {name: f"=={targets[name].version}" if name in start else span for name, span in spans.items()}
    after = _or_nothing(lambda: resolved(wanted, known))
    if not after:
        # A package with a dependency that has no wheel resolves beside nothing, so it cannot speak against a pin.
        known = {name: known[name] for name in known if name in spans or _or_nothing(partial(resolved, {}, [name]))}
        after = _or_nothing(lambda: resolved(wanted, known))
    if not after:
        wanted, after = spans, resolved(spans, known)
    changed = [name for name in after if name not in have or not _stays(name, have[name], after[name], spans, known)]
    if any(name not in spans and name in have for name in changed):
        # An environment may be inconsistent already, or hold a release that has no wheel. That is not this pin's doing.
        before, alone = _or_nothing(lambda: resolved({}, known)), resolved(wanted, ())
        changed = [
            name
            for name in changed
            if before.get(name) != after[name] or name in spans or alone.get(name) == after[name]
        ]
    moves = [*(name for name in spans if name in changed), *(name for name in changed if name in known)]
    return Pins({name: after[name] for name in moves}, {name: after[name] for name in changed}, after, date)


def _stays(name: str, have: str, after: str, spans: Mapping[str, str], known: Mapping[str, Release]) -> bool:
    """A development build or a withdrawn release is resolved as the nearest published one."""
    satisfied = SpecifierSet(spans.get(name, "")).contains(have, prereleases=True)
    return satisfied and (same_release(have, after) or (name in known and known[name].version == after))


def _published(name: str, version: str, settings: Settings) -> Release | None:
    """None for a package that has no wheels, such as flash-attn."""
    try:
        return nearest(name, "", Version(version).base_version if "dev" in version else version, settings)
    except Unresolvable:
        return None


def _target(name: str, span: str, start: str | None, settings: Settings) -> Release:
    """The nearest release in the range. An upgrade goes on to the last patch of its series."""
    release = nearest(name, span, Version(start).public if start else "0", settings)
    if start is None or Version(release.version) <= Version(start):
        return release
    series = Version(release.version).release[:2]
    return [item for item in releases_of(name, span, settings) if Version(item.version).release[:2] == series][-1]


def _or_nothing(resolve: Callable[[], dict[str, str]]) -> dict[str, str]:
    try:
        return resolve()
    except Unresolvable:
        return {}

"""Choose the nearest release that cures a mismatch, within what the other installed packages allow."""

from dataclasses import dataclass, replace

from packaging.utils import canonicalize_name
from packaging.version import Version

from triage.releases.index import PackageIndex
from triage.releases.installed import Installed, written
from triage.releases.store import IndexedRelease
from triage.releases.versions import parse_version


@dataclass(frozen=True)
class ReleasePin:
    package: str
    version: str
    current: str | None
    """The version to go back to; None if the report does not settle it."""
    upgrade: bool
    also_moves: tuple[str, ...] = ()
    """The new release's requirements that the installed packages do not meet."""
    together: tuple["ReleasePin", ...] = ()
    """Installed packages that rule this release out, each moved to its nearest release that does not."""
    overrules: tuple[str, ...] = ()
    """What rules this release out and cannot be moved."""

    @property
    def requirements(self) -> tuple[str, ...]:
        return tuple(f"{pin.package}=={pin.version}" for pin in (self, *self.together))

    def beside(self, other: "ReleasePin") -> "ReleasePin":
        return replace(self, together=(*self.together, other))

    @property
    def undo(self) -> str | None:
        moved = [f"{pin.package}=={pin.current}" for pin in (self, *self.together) if pin.current]
        return f"pip install {' '.join(moved)}" if self.current else None


def pin_for(
    index: PackageIndex, cures: int, installed: Installed, *, fails: int = -1, prefer: int = -1, keep: str = ""
) -> ReleasePin | None:
    """The smallest change from one of `fails` to one of `cures`, and to one of `prefer` if possible.

    The package `keep` stays as it is.
    """
    fails &= index.everything & ~cures
    limits = list(installed.limits(index))
    allowed = cures
    for limit in limits:
        allowed &= limit.releases
    for among in (allowed & prefer, allowed):
        if pin := nearest(index, among, fails, installed):
            return pin
    # No release suits everything, so the packages that rule the nearest one out have to move with it.
    fixed = cures
    for limit in (limit for limit in limits if limit.package in ("python", keep) and limit.releases & fixed):
        fixed &= limit.releases
    pin = nearest(index, fixed & prefer, fails, installed) or nearest(index, fixed, fails, installed)
    if pin is None:
        return None
    for limit in (limit for limit in limits if not limit.releases & index.bit(pin.version)):
        other = installed.index(limit.package) if limit.package not in ("python", keep) else None
        accepting = installed.accepting(other, index.package, pin.version) if other else 0
        if other and (moved := nearest(other, accepting, other.everything & ~accepting, installed)):
            pin = pin.beside(moved)
        else:
            pin = replace(pin, overrules=(*pin.overrules, limit.reason))
    return pin


def nearest(index: PackageIndex, among: int, fails: int, installed: Installed) -> ReleasePin | None:
    """The first release after the reporter's, else the last one before it. Never one that they may already have."""
    candidates = installed.candidates(index.package)
    failing = [version for version in candidates if index.bit(version) & fails] or list(candidates)
    choices = [release for release in index.listed(among & ~index.bits_of(failing)) if not release.yanked]
    if not choices:
        return None
    current = parse_version(failing[-1]) if failing else None
    if current:
        later = [release for release in choices if Version(release.version) > current]
    else:
        # With no version to go by, the reporter is taken to be behind the cure, unless the newest release fails too.
        failures = index.versions(fails)
        later = [item for item in choices if not failures or Version(item.version) > Version(failures[-1])]
    chosen = later[0] if later else choices[-1]
    undo = current.public if current and len(failing) == 1 and not current.is_prerelease else None
    return ReleasePin(index.package, chosen.version, undo, bool(later), _unmet(chosen, installed))


def _unmet(release: IndexedRelease, installed: Installed) -> tuple[str, ...]:
    return tuple(f"{canonicalize_name(item.name)}{written(item.specifier)}" for item in installed.unmet(release))

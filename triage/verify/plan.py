"""What a runner is asked to do. A plan holds no code and no reporter's text, so it may cross a trust boundary."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt

from triage.kb.advice import EntryAdvice, checked_advice
from triage.kb.load import ID_PATTERN
from triage.kb.schema import Entry, Frozen, PackageName, ScriptName
from triage.releases.versions import parse_version
from triage.settings import Device
from triage.verify.result import Result

_INDEXED_NAME = r"[A-Za-z0-9_.()=-]{1,300}"
_RELEASE = r"[0-9]{1,8}(\.[0-9]{1,8}){0,4}(\.post[0-9]{1,4})?"
ReleaseNumber = Annotated[str, Field(pattern=f"^{_RELEASE}$")]
MOST_IMPORTS = 24
IndexedName = Annotated[str, Field(pattern=f"^{_INDEXED_NAME}$")]


class Partner(Frozen):
    """The other package of a mismatch: its module that imports the name, or its method that the name overrides."""

    name: IndexedName
    fails: ReleaseNumber
    pin: ReleaseNumber | None = None


class Probe(Frozen):
    """The fixes to try for an `api:` entry. The runner looks each up in its own release index."""

    pin: ReleaseNumber
    moved_to: IndexedName | None = None
    together: Annotated[dict[PackageName, ReleaseNumber], Field(max_length=8)] = {}
    """What has to move with the pin."""
    partner: Partner | None = None


class Plan(Frozen):
    format: Literal[1] = 1
    entry: Annotated[str, Field(pattern=f"^({ID_PATTERN}|api:{_INDEXED_NAME})$")]
    hash: Annotated[str, Field(pattern=r"^[0-9a-f]+$")]
    script: ScriptName
    reported: dict[PackageName, ReleaseNumber] = {}
    """The reporter's releases of the packages that the repro uses."""
    fixes: tuple[NonNegativeInt, ...] = ()
    traps: tuple[NonNegativeInt, ...] = ()
    device: Device = "auto"
    probe: Probe | None = None
    uncertain: tuple[PackageName, ...] = ()
    """Those of `reported` that are only near: a development build, or one of several that the line numbers fit."""
    current: bool = False
    """With nothing reported, try current releases before the entry's own."""
    installed: dict[PackageName, ReleaseNumber] = Field(default={}, max_length=300)
    """The reporter's other packages, which a pin must be resolved against."""
    python: Annotated[str, Field(pattern=r"^3\.[0-9]{1,2}$")] | None = None
    imports: tuple[Annotated[str, Field(pattern=f"^{_INDEXED_NAME}$")], ...] = Field(
        default=(), max_length=MOST_IMPORTS
    )
    """Indexed names that the traceback uses. They must still import after a pin."""
    values: dict[Annotated[str, Field(pattern=r"^\w{1,30}$")], Annotated[str, Field(pattern=r"^[\w.-]{1,100}$")]] = {}
    """Names to fill into the repro. The runner confirms each against its own release index or the entry."""

    def refuted_by(self, result: Result) -> bool:
        """Where several releases fit only one was run, and the reporter may be on another."""
        return result.refutes and not {*(result.deciding or result.versions)} & {*self.uncertain}


def plan_for(entry: Entry, advice: EntryAdvice, versions: Mapping[str, Sequence[str]], device: Device) -> Plan | None:
    """None when the entry has nothing to run."""
    repro = advice.repro
    if repro is None:
        return None
    releases = {name: release_among(versions.get(name, ()), repro.defaults.get(name)) for name in repro.packages}
    reported = {name: release for name, release in releases.items() if release}
    return Plan(
        entry=entry.id,
        hash=entry.hash,
        script=repro.script,
        reported=reported,
        uncertain=tuple(name for name in reported if not _is_exact(versions[name])),
        current=True,
        fixes=tuple(number for number in advice.fixes if entry.fixes[number].runnable),
        traps=tuple(number for number in advice.traps if entry.traps[number].runnable),
        device=device,
    )


def whole_plans(entry: Entry, device: Device) -> list[Plan]:
    """For each repro, every fix and trap on the entry's own versions."""
    plans = (plan_for(entry, checked_advice(entry, repro), {}, device) for repro in entry.repros)
    return [plan.model_copy(update={"current": False}) for plan in plans if plan]


def release_among(candidates: Sequence[str], default: str | None = None) -> str | None:
    """One of the releases that the reporter may be on: the entry's own if possible, since it may be built already.

    A development build counts as the release that it leads to.
    """
    if default in candidates:
        return default
    version = parse_version(candidates[-1]) if candidates else None
    if version is None:
        return None
    release = version.base_version if version.is_prerelease else version.public
    return release if re.fullmatch(_RELEASE, release) else None


def _is_exact(candidates: Sequence[str]) -> bool:
    version = parse_version(candidates[0])
    return len(candidates) == 1 and version is not None and not version.is_prerelease

"""What a runner is asked to do. A plan holds no code and no reporter's text, so it may cross a trust boundary."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Literal

from packaging.version import InvalidVersion, Version
from pydantic import Field, NonNegativeInt

from triage.kb.advice import Advice, whole_advice
from triage.kb.load import ID_PATTERN
from triage.kb.schema import Entry, Frozen, PackageName, ScriptName
from triage.settings import Device

_INDEXED_NAME = r"[A-Za-z0-9_.()=-]{1,300}"
ReleaseNumber = Annotated[str, Field(pattern=r"^[0-9]{1,8}(\.[0-9]{1,8}){0,4}(\.post[0-9]{1,4})?$")]


class Probe(Frozen):
    """The fixes to try for an `api:` entry. The runner looks each up in its own release index."""

    pin: ReleaseNumber
    moved_to: Annotated[str, Field(pattern=f"^{_INDEXED_NAME}$")] | None = None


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


def plan_for(entry: Entry, advice: Advice, versions: Mapping[str, Sequence[str]], device: Device) -> Plan | None:
    """None when the entry has nothing to run."""
    repro = advice.repro
    if repro is None:
        return None
    reported = {name: _release(versions.get(name, ()), repro.defaults.get(name)) for name in repro.packages}
    return Plan(
        entry=entry.id,
        hash=entry.hash,
        script=repro.script,
        reported={name: release for name, release in reported.items() if release},
        fixes=tuple(number for number in advice.fixes if entry.fixes[number].runnable),
        traps=tuple(number for number in advice.traps if entry.traps[number].runnable),
        device=device,
    )


def whole_plans(entry: Entry, device: Device) -> list[Plan]:
    """For each repro, every fix and trap on the entry's own versions."""
    return [plan for repro in entry.repros if (plan := plan_for(entry, whole_advice(entry, repro), {}, device))]


def _release(candidates: Sequence[str], default: str | None) -> str | None:
    """One of the releases that the reporter may be on: the entry's own if possible, since it may be built already."""
    if default in candidates:
        return default
    try:
        version = Version(candidates[-1])
    except (IndexError, InvalidVersion):
        return None
    if version.is_prerelease or version.epoch or len(version.release) > 5 or max(version.release) >= 10**8:
        return None
    return version.base_version

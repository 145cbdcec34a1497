"""Checking a model's claims against the report, the release index, the published source and the resolver."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from packaging.requirements import InvalidRequirement, Requirement
from packaging.version import Version

from triage.errors import TriageError
from triage.explainers.case import Case
from triage.kb.conditions import plain
from triage.llm.backend import Deadline
from triage.llm.reply import Claim
from triage.packages import named, providing
from triage.quoting import quoted
from triage.redaction import redact
from triage.releases.changes import first_change
from triage.releases.history import History, history_of
from triage.releases.index import PackageIndex
from triage.releases.names import search
from triage.releases.registry import distributions
from triage.releases.source import Library
from triage.releases.sources import configured_sources
from triage.releases.versions import parse_version
from triage.verify.envs.pins import resolve_pins
from triage.verify.envs.uv import Unresolvable
from triage.verify.result import NotRun

Status = Literal["confirmed", "refuted", "unchecked"]
_SHORTEST_QUOTE = 8
_MOST_REQUIREMENTS = 6
_WORDING = {
    "present": "{} exists in {}",
    "absent": "{} does not exist in {}",
    "added": "{} exists from {}",
    "removed": "{} was removed in {}",
    "changed": "{} changed in {}",
}


@dataclass(frozen=True)
class CheckedClaim:
    text: str
    """The claim in triage's words."""
    status: Status
    detail: str = ""
    requirements: tuple[str, ...] = ()
    """For an install command, its arguments."""


def check_claim(claim: Claim, case: Case, deadline: Deadline) -> CheckedClaim:
    if claim.kind == "quote":
        return _quote(claim.subject, case)
    text = _WORDING[claim.kind].format(quoted(claim.subject, 120), quoted(claim.release, 30))
    release = parse_version(claim.release.rpartition(" ")[2].rpartition("=")[2])
    if release is None:
        return CheckedClaim(text, "unchecked", "that is not a release")
    try:
        if claim.kind == "changed":
            return CheckedClaim(text, *_changed(claim.subject, release, Library(case.settings, deadline.left() / 2)))
        return CheckedClaim(text, *_named(claim, release, case))
    except TriageError:
        return CheckedClaim(text, "unchecked", "the index or the source could not be read for it")


def check_install(texts: Sequence[str], case: Case, deadline: Deadline) -> CheckedClaim:
    text = f"{', '.join(quoted(item, 60) for item in texts[:_MOST_REQUIREMENTS])} can be installed"
    wanted = [_listed(item, case) for item in texts]
    requirements = tuple(filter(None, wanted))
    if len(requirements) < len(texts) or len(texts) > _MOST_REQUIREMENTS:
        problem = "Only a few packages that triage lists may be installed, each by name and version range."
        return CheckedClaim(text, "refuted", problem)
    have = {name: found.candidates[-1] for name, found in case.versions.items() if found.candidates}
    text += " beside the reported versions" if have else ""
    if all(_satisfied(Requirement(item), case) for item in requirements):
        return CheckedClaim(text, "refuted", "The reported versions satisfy that already.")
    try:
        if absent := deadline.within(lambda: [item for item in requirements if not _is_published(item, case)]):
            return CheckedClaim(text, "refuted", f"No published release satisfies {absent[0]}.")
        pins = deadline.within(lambda: resolve_pins(requirements, have, case.settings, case.report.python))
    except (NotRun, TriageError) as error:
        # triage resolves wheels only, so a package that is built from source says nothing against the claim.
        if isinstance(error, Unresolvable) and not any(word in str(error) for word in ("wheel", "source")):
            return CheckedClaim(text, "refuted", str(error)[:400])
        return CheckedClaim(text, "unchecked", "the resolver gave no answer", requirements)
    return CheckedClaim(text, "confirmed", requirements=pins.requirements or requirements)


def _quote(subject: str, case: Case) -> CheckedClaim:
    text, quote = f"the report has {quoted(subject, 80)}", plain(subject).strip("\"' .…")
    if len(quote) < _SHORTEST_QUOTE:
        return CheckedClaim(text, "unchecked", "too short to tell anything")
    errors = case.report.failure.errors if case.report.failure else ()
    texts = [case.report.text, *(f"{error.type}: {error.message}" for error in errors)]
    if case.workspace:
        texts += (case.workspace.source_of(frame) or "" for error in errors for frame in error.frames)
    # The model was shown the text with its secrets and home folders hidden.
    if any(quote in plain(redact(source)) for source in texts):
        return CheckedClaim(text, "confirmed")
    return CheckedClaim(text, "refuted", "No line of the report has those words.")


def _named(claim: Claim, release: Version, case: Case) -> tuple[Status, str]:
    name, cache_dir = claim.subject.strip(), case.settings.cache_dir
    found = search(name, cache_dir) or list(filter(None, [history_of(name, cache_dir)]))
    judged = [_in_history(claim.kind, history, release) for history in found]
    for status in ("confirmed", "unchecked", "refuted"):
        if verdict := next((item for item in judged if item[0] == status), None):
            return verdict
    return "unchecked", "the index does not hold that name"


def _in_history(kind: str, history: History, release: Version) -> tuple[Status, str]:
    index = history.index
    series = _series(index, release)
    if not series:
        if Version(index.oldest.version) < release < Version(index.newest.version):
            return "refuted", f"{index.package} has no release {release}."
        return "unchecked", "that release is not indexed"
    now, other = ("present", "absent") if kind in ("present", "added") else ("absent", "present")
    pairs = [(_before(index, version), version) for version in series]
    if kind in ("added", "removed"):
        states = [(history.state(before or ""), history.state(version)) for before, version in pairs]
    else:
        states = [(other, history.state(version)) for version in series]  # type: ignore[misc]
    if (other, now) in states:
        return "confirmed", ""
    if any(earlier != now and later != other for earlier, later in states):
        return "unchecked", "the source does not settle it"
    spans = ", ".join(f"{first} to {last}" for first, last in history.spans) or "no release"
    return "refuted", f"{history.name} is in {index.package} {spans}."


def _changed(subject: str, release: Version, library: Library) -> tuple[Status, str]:
    path, function = (["", "", *subject.replace(":", " ").split()])[-2:]
    package = providing(path, library.settings.packages)
    index = library.index(package.name) if package else None
    series = _series(index, release) if index else []
    before = _before(index, series[0]) if index and series else None
    if index is None or before is None:
        return "unchecked", "that release is not indexed"
    change = first_change(library, index.package, before, path, function)
    if change and change.version in series:
        return "confirmed", ""
    return "refuted", f"After {before} it next changed in {change.version}." if change else "It has not changed since."


def _series(index: PackageIndex, release: Version) -> list[str]:
    """`4.46` stands for every 4.46.x."""
    versions = index.versions(index.everything)
    if len(release.release) > 2:
        return [version for version in versions if Version(version) == Version(release.public)]
    return [version for version in versions if Version(version).release[: len(release.release)] == release.release]


def _before(index: PackageIndex, version: str) -> str | None:
    earlier = [other for other in index.versions(index.everything) if Version(other) < Version(version)]
    return earlier[-1] if earlier else None


def _listed(text: str, case: Case) -> str | None:
    """The requirement under the package's own name, if it is one that may be advised."""
    try:
        requirement = Requirement(text)
    except InvalidRequirement:
        return None
    package = named(requirement.name, case.settings.packages)
    is_plain = not (requirement.url or requirement.marker or "===" in text)
    if package is None or not is_plain:
        return None
    # A bare name that the reporter has already means an upgrade.
    found = case.versions.get(package.name)
    have = parse_version(found.candidates[-1]) if found and found.candidates else None
    return f"{package.name}{requirement.specifier or (f'>{have.public}' if have else '')}"


def _is_published(text: str, case: Case) -> bool:
    """True also offline and when the package index lists nothing, since that settles nothing."""
    requirement = Requirement(text)
    versions = {} if case.settings.offline else distributions(requirement.name, configured_sources())
    return not versions or any(requirement.specifier.contains(version) for version in versions)


def _satisfied(requirement: Requirement, case: Case) -> bool:
    found = case.versions.get(requirement.name)
    releases = [parse_version(version) for version in found.candidates] if found else []
    return bool(releases) and all(
        item and not item.is_prerelease and item in requirement.specifier for item in releases
    )

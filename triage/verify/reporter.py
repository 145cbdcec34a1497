"""Fitting a finding to the reporter's environment, before and after it is run."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from packaging.requirements import InvalidRequirement, Requirement

from triage.answer import Finding, Fix
from triage.packages import named, normalise
from triage.releases import Versions
from triage.releases.versions import parse_version
from triage.report import Report
from triage.settings import Settings
from triage.verify.imports import names_used
from triage.verify.plan import Plan, release_among
from triage.verify.result import Result

# uv resolves for no earlier Python.
_OLDEST_PYTHON = (3, 8)


@dataclass(frozen=True)
class Reporter:
    report: Report
    versions: Mapping[str, Versions]
    settings: Settings

    def fitted(self, finding: Finding) -> Finding:
        """Without the pins that are satisfied already, and with what the runner needs to check the others."""
        if not any(fix.requirements for fix in finding.fixes):
            return finding
        fixes = tuple(needed for fix in finding.fixes if (needed := self._still_needed(fix)))
        verification = finding.verification
        if verification and verification.plan:
            dropped = {fix.arm for fix in finding.fixes} - {fix.arm for fix in fixes}
            plan = verification.plan
            plan = plan.model_copy(update={"fixes": tuple(arm for arm in plan.fixes if arm not in dropped)})
            required = {_name(text) for fix in finding.fixes for text in fix.requirements}
            verification = replace(verification, plan=self._with_environment(plan, required))
        fitted = replace(finding, fixes=fixes, verification=verification)
        return fitted if fixes else self._installed_elsewhere(fitted, finding.fixes[0].requirements)

    def _installed_elsewhere(self, finding: Finding, satisfied: Sequence[str]) -> Finding:
        """For when every fix is a pin that the report satisfies."""
        names = sorted(set(map(_name, satisfied)))
        have = " and ".join(f"{name} {_span(self.versions[name].candidates)}" for name in names)
        cause = (
            f"{finding.cause} You have {have}, which should not fail this way. If this is the cause, the job ran in "
            "another environment, or in a process that was started before the install."
        )
        fix = Fix(
            "Restart the job or the notebook's kernel, and check what the job's own Python has",
            steps=f"python -m pip show {shlex.join(names)}",
        )
        return replace(finding, cause=cause, fixes=(fix,))

    def _still_needed(self, fix: Fix) -> Fix | None:
        unmet = tuple(text for text in fix.requirements if not self._satisfied(text))
        if unmet == fix.requirements:
            return fix
        return replace(fix, requirements=unmet) if unmet or fix.diff or fix.steps else None

    def _satisfied(self, text: str) -> bool:
        """An extra, such as `accelerate[deepspeed]`, may be missing whatever the version."""
        try:
            requirement = Requirement(text)
        except InvalidRequirement:
            return False
        found = self.versions.get(normalise(requirement.name))
        versions = [parse_version(item) for item in found.candidates] if found and not requirement.extras else []
        return bool(versions) and all(item and requirement.specifier.contains(item, True) for item in versions)

    def _with_environment(self, plan: Plan, required: set[str]) -> Plan:
        listed = (name for name in self.versions if name in required or _is_listed(name, self.settings))
        releases = {name: release_among(self.versions[name].candidates) for name in sorted(listed)}
        installed = {name: release for name, release in releases.items() if release and name not in plan.reported}
        python = parse_version(self.report.python)
        usable = python and _OLDEST_PYTHON <= python.release[:2] < (3, 100)
        series = f"3.{python.minor}" if python and usable else None
        return plan.model_copy(update={"installed": installed, "python": series, "imports": self._imports})

    @cached_property
    def _imports(self) -> tuple[str, ...]:
        return names_used(self.report.failure, self.settings.cache_dir) if self.report.failure else ()


def scoped(finding: Finding, versions: Mapping[str, Versions]) -> Finding:
    """Each verified fix says so when it was run on another release than the reporter's."""
    result = finding.result
    if result is None:
        return finding
    fixes = (
        replace(fix, scope=_scope(fix, result, versions)) if fix.status == "verified" else fix for fix in finding.fixes
    )
    return replace(finding, fixes=tuple(fixes))


def _scope(fix: Fix, result: Result, versions: Mapping[str, Versions]) -> str:
    ran = {name: parse_version(result.versions.get(name)) for name in result.deciding}
    theirs = {name: versions[name].candidates if name in versions else () for name in ran}
    other = {name: found.public for name, found in ran.items() if found and not _covers(theirs[name], found.public)}
    if not other:
        return ""
    have = {name: text for name in other if (text := _span(theirs[name]))}
    # A pin replaces that release, so the run started from it rather than ended on it.
    word = "from" if {*other} & {*map(_name, fix.requirements)} else "on"
    if len(ran) == 1 and have and "torch" not in have:
        return f"{word} {''.join(other.values())}; you have {''.join(have.values())}"
    where = f"{word} {' and '.join(f'{name} {version}' for name, version in other.items())}"
    if not have:
        return f"{where}; your {'version is' if len(other) == 1 else 'versions are'} unknown"
    return f"{where}; you have {' and '.join(have.get(name, f'an unknown {name}') for name in other)}"


def _covers(candidates: Sequence[str], ran: str) -> bool:
    """Line numbers seldom tell the patches of one series apart, and that much is close enough."""
    releases = [version for version in map(parse_version, candidates) if version]
    one_series = len({version.release[:2] for version in releases}) == 1
    return one_series and parse_version(ran) in [parse_version(version.public) for version in releases]


def _span(candidates: Sequence[str]) -> str:
    """Parsed, so that nothing else that the reporter wrote gets into a heading."""
    releases = [version.public[:40] for version in map(parse_version, candidates) if version]
    return f"one of {releases[0]} to {releases[-1]}" if len(releases) > 1 else "".join(releases)


def _is_listed(name: str, settings: Settings) -> bool:
    package = named(name, settings.packages)
    return package is not None and package.name == name


def _name(requirement: str) -> str:
    return normalise(re.split(r"[^\w.-]", requirement, maxsplit=1)[0])

"""An entry is written for a script and its libraries. This fits its fixes to the reporter's other packages."""

import re
from dataclasses import replace

from packaging.requirements import Requirement

from triage.answer import Finding, Fix
from triage.explainers.case import Case
from triage.explainers.versions import wording
from triage.packages import FRAMEWORKS, normalise
from triage.quoting import in_words
from triage.releases.installed import Installed, within
from triage.report.parse import python_errors


def for_environment(finding: Finding, case: Case) -> Finding:
    if not any(fix.requirements for fix in finding.fixes):
        return finding
    return _past_a_framework(_within_bounds(finding, case.installed), case)


def _within_bounds(finding: Finding, installed: Installed) -> Finding:
    """A pin that another package forbids says so, and yields to one that none forbids."""
    allowed, forbidden = [], []
    for fix in finding.fixes:
        if reasons := _forbidding(fix, installed):
            cost = f"It does not suit {in_words(f'`{reason}`' for reason in reasons)}, which has to move too."
            forbidden.append(replace(fix, cost=f"{cost} {fix.cost}".strip()))
        else:
            allowed.append(fix)
    if any(fix.requirements for fix in allowed):
        return replace(finding, fixes=(*allowed, *forbidden))
    noted = iter(forbidden)
    return replace(finding, fixes=tuple(fix if fix in allowed else next(noted) for fix in finding.fixes))


def _forbidding(fix: Fix, installed: Installed) -> list[str]:
    wanted = {normalise(item.name): item.specifier for item in map(Requirement, fix.requirements)}
    reasons = []
    for package, specifier in wanted.items():
        index = installed.index(package) if installed.versions.keys() - wanted.keys() else None
        releases = within(index, specifier) if index else 0
        for limit in installed.limits(index) if index and releases else ():
            if limit.package not in (*wanted, "python") and not limit.releases & releases:
                reasons.append(limit.reason)
    return reasons


def _past_a_framework(finding: Finding, case: Case) -> Finding:
    """A framework's own import is not the reporter's to edit."""
    failure = case.failure
    missing = python_errors.no_import(failure.message)
    frame = failure.frames[-1] if failure.frames else None
    if not (missing and frame and frame.package in FRAMEWORKS and re.match(r"from \S+ import ", frame.code)):
        return finding
    if not (frame.package and finding.fixes[0].edits):
        return finding
    fixes = sorted(finding.fixes, key=lambda fix: bool(fix.edits))
    if wording.has_later_release(frame.package, case.installed):
        fixes.insert(
            0, wording.upgrade_fix(frame.package, cost="Whether its newest release is enough was not checked.")
        )
    cause = f"{finding.cause} The import is in {case.installed.label(frame.package)}, and not in your code."
    return replace(finding, cause=cause, fixes=tuple(fixes))

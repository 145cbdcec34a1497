"""An entry is written for a script and its libraries. This fits its fixes to the reporter's other packages."""

import re
from dataclasses import replace

from packaging.requirements import Requirement

from triage.answer import Finding, Fix
from triage.explainers.case import Case
from triage.explainers.versions import wording
from triage.packages import FRAMEWORKS, normalise
from triage.releases.installed import Installed, within
from triage.report.parse import python_errors


def for_environment(finding: Finding, case: Case) -> Finding:
    if not any(fix.requirements for fix in finding.fixes):
        return finding
    return _past_a_framework(_within_bounds(finding, case.installed), case)


def _within_bounds(finding: Finding, installed: Installed) -> Finding:
    """A pin that another package forbids says so, and yields to one that none forbids."""
    judged = [(fix, _forbidding(fix, installed)) for fix in finding.fixes]
    if any(fix.requirements and not reasons for fix, reasons in judged):
        judged.sort(key=lambda pair: bool(pair[1]))
    return replace(finding, fixes=tuple(_warned(fix, reasons) if reasons else fix for fix, reasons in judged))


def _warned(fix: Fix, reasons: list[str]) -> Fix:
    return replace(fix, cost=f"{wording.unsuited(reasons)}, which has to move too. {fix.cost}".strip())


def _forbidding(fix: Fix, installed: Installed) -> list[str]:
    wanted = {normalise(item.name): item.specifier for item in map(Requirement, fix.requirements)}
    if installed.versions.keys() <= wanted.keys():  # No other package is known, so no index need be opened.
        return []
    reasons: list[str] = []
    for package, specifier in wanted.items():
        if (index := installed.index(package)) and (releases := within(index, specifier)):
            others = (limit for limit in installed.limits(index) if limit.package not in (*wanted, "python"))
            reasons += (limit.reason for limit in others if not limit.releases & releases)
    return reasons


def _past_a_framework(finding: Finding, case: Case) -> Finding:
    """A framework's own import is not the reporter's to edit."""
    failure = case.failure
    frame = failure.frames[-1] if failure.frames else None
    if not (frame and frame.package and frame.package in FRAMEWORKS and finding.fixes[0].edits):
        return finding
    if not (python_errors.no_import(failure.message) and re.match(r"from \S+ import ", frame.code)):
        return finding
    fixes = sorted(finding.fixes, key=lambda fix: bool(fix.edits))
    if wording.has_later_release(frame.package, case.installed):
        fixes.insert(0, wording.unchecked_upgrade(frame.package))
    cause = f"{finding.cause} The import is in {case.installed.label(frame.package)}, and not in your code."
    return replace(finding, cause=cause, fixes=tuple(fixes))

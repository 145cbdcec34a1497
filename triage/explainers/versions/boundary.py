"""The answer for a change that one release of a library made, where a table and not the index says which."""

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from triage.answer import Finding, Fix
from triage.explainers.case import Case
from triage.explainers.versions import wording
from triage.packages import named
from triage.releases.askers import REMOTE_CODE
from triage.releases.installed import within
from triage.releases.pin import pin_for
from triage.releases.versions import parse_version


def crossed(
    case: Case, key: str, package: str, version: str, cause: str, *, too_old: bool, edit: str, asker: str | None
) -> Finding | None:
    """The code needs the other side of that release. None if the reporter is known to be there already."""
    installed, wanted = case.installed, f"{'>=' if too_old else '<'}{version}"
    have = [Version(item.base_version) for item in map(parse_version, installed.candidates(package)) if item]
    if have and all(item in SpecifierSet(wanted) for item in have):
        return None
    asker = asker if asker != package else None
    if asker and not too_old and named(asker) and wording.has_later_release(asker, installed):
        forward = [wording.unchecked_upgrade(asker)]
    else:
        forward = [Fix(edit)] if edit else []
    forward += [wording.WITHOUT_REMOTE_CODE] if asker == REMOTE_CODE and package == "transformers" else []
    pin = _pin(case, package, version, wanted, too_old)
    who = wording.library(asker, installed) if asker else "this code"
    title = f"{wording.opening(installed.label(package))} is too {'old' if too_old else 'new'} for {who}"
    fixes = (pin, *forward) if too_old else (*forward, pin)
    return Finding(f"changed:{package}:{key}", title, cause, fixes=fixes, verification=wording.SOURCE_CHECKED)


def _pin(case: Case, package: str, version: str, wanted: str, too_old: bool) -> Fix:
    # Only the core is indexed far enough back to hold the last release before an old change.
    index = case.installed.index(package) if package in ("transformers", "torch") else None
    if index and (pin := pin_for(index, within(index, SpecifierSet(wanted)), case.installed)):
        return wording.pin_fix(pin)
    if too_old:
        return Fix(f"Upgrade {package} to {version} or later", requirements=(package + wanted,))
    cost = "If the project's requirements name an exact release, install that one."
    return Fix(f"Pin {package} below {version}", requirements=(package + wanted,), cost=cost, workaround=True)

"""Two installed libraries that disagree, where no name's history decides it. Their declared requirements may."""

import re
import sys
from collections.abc import Iterator

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from triage.answer import Finding, Fix
from triage.explainers.case import Case
from triage.explainers.versions import wording
from triage.quoting import one_of, quoted
from triage.releases.api import causes
from triage.releases.askers import REMOTE_CODE, asker_of
from triage.releases.installed import within, written
from triage.releases.pin import pin_for
from triage.report.parse import python_errors
from triage.report.parse.paths import locate

_MISMATCHES = ("ImportError", "ModuleNotFoundError", "AttributeError", "TypeError")
# Several distributions share each of these, and none of them has its name.
_NAMESPACES = ("azure", "cuda", "google", "nvidia")
_PLAIN_NAME = re.compile(r"[a-z][a-z0-9-]{1,40}")


def explain(case: Case) -> Iterator[Finding]:
    yield from _violations(case)
    if not (case.api and case.api.spans):
        yield from _unindexed_name(case)


def _violations(case: Case) -> Iterator[Finding]:
    """A broken requirement is the cause only if the crash lies where those two packages meet."""
    installed, failure = case.installed, case.failure
    frames = [frame for error in reversed(causes(failure.errors)) for frame in error.frames]
    deepest_first = list(
        dict.fromkeys(item.package for item in reversed(frames) if item.package not in (None, "python"))
    )
    meeting = list(dict.fromkeys([*([case.api.package] if case.api else []), *deepest_first]))[:2]
    for package in deepest_first:
        index = installed.index(package)
        releases = index.listed(installed.releases(index)) if index else []
        unmet = [{canonicalize_name(need.name): need for need in installed.unmet(release)} for release in releases]
        for name in (name for name in (unmet[-1] if unmet else ()) if all(name in other for other in unmet)):
            if package and (name in deepest_first or name in meeting):
                is_cause = {package, name} == {*meeting} and failure.type in _MISMATCHES
                yield _violation(package, name, unmet[-1][name], is_cause, case)
                return


def _violation(package: str, name: str, need: Requirement, is_cause: bool, case: Case) -> Finding:
    installed, wanted = case.installed, f"{name}{written(need.specifier)}"
    index = installed.index(name)
    pin = pin_for(index, within(index, need.specifier), installed, keep=package) if index else None
    fix = wording.pin_fix(pin) if pin else Fix(f"Install the {name} that {package} requires", requirements=(wanted,))
    have = quoted(one_of(installed.candidates(name)), 40)
    cause = f"{wording.opening(installed.label(package))} requires `{wanted}`, and you have {name} {have}."
    return Finding(
        f"requires:{package}:{name}",
        f"{package} and {name} are incompatible versions",
        f"{cause} The crash is in a call between the two." if is_cause else cause,
        "cause" if is_cause else "context",
        fixes=(fix,),
        verification=wording.SOURCE_CHECKED if is_cause else None,
        general=True,
    )


def _unindexed_name(case: Case) -> Iterator[Finding]:
    """One library's own line asks another for a name. Which of them is behind is not known."""
    for error in causes(case.failure.errors):
        module, word, location = _asked(error.message)
        provider = locate(location or f"site-packages/{module.partition('.')[0]}/__init__.py")[0] if module else None
        frame = asker_of(error, word, provider) if provider else None
        asker = frame.package if (frame and word in frame.code) or (frame and frame.code.startswith("from ")) else None
        is_projects = not frame or (frame.is_own and word in frame.code)
        if provider and is_projects and "-packages" in location and case.report.title and not case.api:
            yield _another_release(module, word, provider)
            return
        if not (provider and asker) or provider in (asker, "python") or asker == REMOTE_CODE or _is_standard(module):
            continue
        if not (_PLAIN_NAME.fullmatch(provider) and _PLAIN_NAME.fullmatch(asker)) or provider in _NAMESPACES:
            continue
        installed = case.installed
        who, whom = wording.library(asker, installed), wording.library(provider, installed)
        cause = f"{wording.opening(who)} uses {quoted(f'{module}.{word}')}, which {whom} does not have. "
        cause += "The line is not yours: it was written for another release."
        older = Fix(f"If it still fails, pin {quoted(provider, 40)} to a release from when {who} came out")
        fixes = (wording.upgrade_fix(asker, provider), older)
        title = f"{wording.opening(who)} and {whom} are incompatible versions"
        yield Finding(f"incompatible:{asker}:{provider}", title, cause, fixes=fixes, general=True)
        return


def _another_release(module: str, word: str, provider: str) -> Finding:
    """An issue is about code that worked for its authors, so the name is not a typo."""
    shown = quoted(provider, 40)
    cause = (
        f"The project imports {quoted(word)} from {quoted(module)}, and the release that is installed lacks it. If the "
        f"project does not pin {shown}, pip took the newest one."
    )
    fix = Fix(f"Pin {shown} to the release that the project's requirements name, or one from when its code was written")
    moved = Fix(f"Take the project's latest code, or import {quoted(word)} from the module that defines it now")
    title = f"The code was written for another release of {shown}"
    return Finding(f"incompatible:project:{provider}", title, cause, fixes=(fix, moved), general=True)


def _asked(message: str) -> tuple[str, str, str]:
    """The module, the name that it lacks, and the module's file if the message gives it."""
    if imported := python_errors.no_import(message):
        usable = not imported.circular and imported.location != "unknown location"
        return (imported.module, imported.name, imported.location) if usable else ("", "", "")
    if (module := python_errors.no_module(message)) and not module.not_a_package:
        parent, _, last = module.module.rpartition(".")
        return ("", "", "") if last.startswith("_C") else (parent, last, "")
    attribute = python_errors.no_attribute(message)
    if attribute and attribute.kind == "module" and not attribute.circular and not attribute.name.startswith("__"):
        return attribute.owner, attribute.name, ""
    return "", "", ""


def _is_standard(module: str) -> bool:
    return module.partition(".")[0] in sys.stdlib_module_names or module.startswith("torch._C")

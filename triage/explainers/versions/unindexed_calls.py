"""A call that does not bind, in code that the reporter did not write, where the index cannot date either side."""

import re
from collections.abc import Iterator

from triage.answer import Finding, Fix
from triage.explainers.case import Case
from triage.explainers.frameworks.which import framework_of
from triage.explainers.versions import wording
from triage.packages import named
from triage.quoting import quoted
from triage.releases.askers import REMOTE_CODE
from triage.releases.signatures import call_in
from triage.report import Frame

_CUT_OFF = re.compile(r"(\w{1,80})\._*init_*\(\) got an unexpected(?: keyw\w*(?: arg\w*)?)?(?: '\w*)?$")
# Users write these themselves, and a framework calls them.
_PLUGGED_IN = re.compile(r"^_|forward|reward|score|compute_|generate")


def explain(case: Case) -> Iterator[Finding]:
    if case.api:
        return
    frames = case.failure.frames
    found = (_within_itself(frames[-1], case) or _cut_off(frames[-1], case)) if frames else _from_a_framework(case)
    yield from filter(None, [found])


def _within_itself(frame: Frame, case: Case) -> Finding | None:
    """The package spells its own name in the call, so both sides are of one release."""
    call, package = call_in(case.failure.message), frame.package
    if not (call and package) or package in ("python", REMOTE_CODE) or named(package) or "**" in frame.code:
        return None
    callee = call.owner if call.function == "__init__" else call.function
    root = re.escape(frame.module.partition("/")[0])
    if not re.search(rf"(?<![\w.]){root}\.(?:\w+\.){{0,5}}{re.escape(callee)}\(", frame.code[:300]):
        return None
    shown = quoted(package, 40)
    cause = f"The failing line is in {shown}, and calls its own {quoted(call.callee)} with arguments that do not fit."
    fixes = (wording.upgrade_fix(package), Fix(f"If the newest release fails too, report it to {shown}"))
    return Finding(f"library:bug:{package}", f"This is a bug in {shown}", cause, fixes=fixes, general=True)


def _cut_off(frame: Frame, case: Case) -> Finding | None:
    """The paste ends before the keyword, but the index shows which package the class is imported from."""
    cut, index = _CUT_OFF.search(case.failure.message[:300]), case.installed.index(frame.package)
    file = index.file(frame.module) if cut and index and f"{cut[1]}(" in frame.code else None
    if not (cut and index and file):
        return None
    roots = {words[1].partition(".")[0] for words, _ in file.about(cut[1]) if words[0] == "import"}
    other = named(roots.pop()) if len(roots) == 1 else None
    if other is None or other.name == index.package:
        return None
    who, whom = case.installed.label(index.package), case.installed.label(other.name)
    cause = f"{wording.opening(who)} passes {quoted(cut[1])} a keyword that {whom} does not take."
    title = f"{wording.opening(who)} and {whom} are incompatible versions"
    fixes = (wording.upgrade_fix(other.name, index.package),)
    return Finding(f"library:call:{index.package}", title, cause, fixes=fixes, general=True)


def _from_a_framework(case: Case) -> Finding | None:
    """A job that runs from settings has no line of the reporter's that could count its arguments wrongly."""
    call, text = call_in(case.failure.message), case.report.text
    framework = framework_of(case.report) if case.report.title and call and call.owner and not call.keyword else None
    if not (call and framework and named(framework)) or _PLUGGED_IN.search(call.function):
        return None
    if re.search(r"(?m)^\s*(?:from \S+ import|import \w|def |class )|plugin", text):
        return None
    who, index = case.installed.label(framework), case.installed.index(framework)
    if index is None or index.homes(call.owner):
        return None
    cause = (
        f"{quoted(call.owner)} is another package's. {wording.opening(who)} calls its {quoted(call.function)} with "
        "the arguments of another release."
    )
    fixes = (Fix(f"Install the version of that package that {who} asks for"), wording.upgrade_fix(framework))
    title = f"{wording.opening(who)} and the package that defines {quoted(call.owner)} are incompatible versions"
    return Finding(f"library:call:{framework}", title, cause, fixes=fixes, general=True)

"""A library's own line fails in a way that no data can cause, and no name's history says why."""

import re
import sys
from collections.abc import Iterator
from itertools import islice

from triage.answer import Finding, Fix
from triage.explainers.case import Case
from triage.explainers.versions import wording
from triage.packages import FRAMEWORKS, named, providing
from triage.quoting import in_words, quoted
from triage.releases.askers import callers_of
from triage.releases.pin import pin_for
from triage.releases.signatures import call_in
from triage.report import Frame
from triage.report.parse import python_errors

SIZES = ("hidden_size", "num_attention_heads", "num_hidden_layers", "vocab_size", "max_position_embeddings")
# These are handed the reporter's own functions and classes, whose mistakes show on their lines.
_GIVEN_CODE = ("forward", "__call__", "<lambda>")


def explain(case: Case) -> Iterator[Finding]:
    callers = callers_of(case.failure)
    frame = callers[0] if callers else None
    row = named(frame.package) if frame and frame.package else None
    if not (frame and row and row.since and frame.module) or row.name in ("torch", "numpy"):
        return
    if case.api and case.api.explains:
        return
    found = (rule(row.name, frame, case) for rule in (_unassigned, _returned_nothing, _bad_call, _removed, _lacking))
    yield from islice(filter(None, found), 1)


def _unassigned(package: str, frame: Frame, case: Case) -> Finding | None:
    undefined = python_errors.undefined(case.failure.message)
    if not undefined or undefined.scope == "global":
        return None
    reason = f"{quoted(frame.function)} reads {quoted(undefined.name)}, and no branch set it for your model or options."
    return _own_bug(package, reason, case)


def _returned_nothing(package: str, frame: Frame, case: Case) -> Finding | None:
    call = re.match(r"\(?\w[\w, ]{0,200}\)? = (\w{1,80})\(", frame.code)
    if not call or package not in FRAMEWORKS or "cannot unpack non-iterable NoneType" not in case.failure.message:
        return None
    if not _defines(package, call[1], case):
        return None
    reason = f"It unpacks the result of its own {quoted(call[1])}, which returns nothing for your model or options."
    return _own_bug(package, reason, case)


def _bad_call(package: str, frame: Frame, case: Case) -> Finding | None:
    call = call_in(case.failure.message)
    if call is None or package not in FRAMEWORKS or call.function in _GIVEN_CODE or "**" in frame.code:
        return None
    callee = call.owner.rpartition(".")[2] if call.function == "__init__" else call.function
    is_spelled = f"{callee}(" in frame.code or f"{call.function}(" in frame.code
    if not (callee and is_spelled) or re.search(rf"\b(?:def|class) {re.escape(callee)}\b", case.report.text):
        return None
    what = (
        f"with {quoted(call.keyword)}, which it does not take"
        if call.keyword
        else f"without {in_words(map(quoted, call.omitted))}"
        if call.omitted
        else "with more arguments than it takes"
    )
    reason = f"{quoted(frame.function)} calls {quoted(call.callee)} {what}."
    through = re.search(rf"(?<![\w.])(\w+)[\w.]{{0,100}}\.{re.escape(callee)}\(", frame.code[:300])
    source = _imported_from(package, frame, through[1] if through else callee, case)
    if source == "python":
        return None
    if source and source != package:
        return _two_versions(package, source, reason, case)
    if _defines(package, call.owner.rpartition(".")[2] or callee, case):
        return _own_bug(package, reason, case)
    return _two_versions(package, None, reason, case)


def _removed(package: str, frame: Frame, case: Case) -> Finding | None:
    """An attribute may be unset in a release that has it. But a library reads one that it has always found set."""
    api, installed = case.api, case.installed
    if not (api and api.kind == "attribute" and api.history.removed) or api.package == package:
        return None
    index = api.history.index
    if installed.releases(index) or api.word.startswith("_") or f".{api.word}" not in frame.code:
        return None
    who = wording.opening(installed.label(package))
    cause = (
        f"{who} reads {quoted(api.name)}, which is in {wording.spans(index, api.history.present)}. "
        f"The report does not give your {api.package}, but it is probably newer than that."
    )
    pin = pin_for(index, api.history.present, installed, fails=api.history.lacking, keep=package)
    fixes = (wording.upgrade_fix(package), *([wording.pin_fix(pin)] if pin else []))
    title = f"{who} and {installed.label(api.package)} are incompatible versions"
    return Finding(f"library:attribute:{package}", title, cause, fixes=fixes, general=True)


def _lacking(package: str, frame: Frame, case: Case) -> Finding | None:
    missing = python_errors.no_attribute(case.failure.message)
    if not missing or missing.kind != "instance" or f".{missing.name}" not in frame.code:
        return None
    owner, name = quoted(missing.owner), quoted(missing.name)
    if package in FRAMEWORKS and missing.owner.endswith("Config") and missing.name in SIZES:
        cause = (
            f"It reads {name} at the top of the config, and {owner} has it under another name, or in a part such as "
            "`text_config`. That takes code for this architecture."
        )
        title = f"{wording.opening(case.installed.label(package))} does not support this model's config"
        return Finding(f"library:config:{package}", title, cause, fixes=_upgrade(package, case), general=True)
    is_own_object = f"self.{missing.name}" in frame.code and _defines(package, missing.owner, case)
    if is_own_object and package in (*FRAMEWORKS, "trl"):
        reason = f"{quoted(frame.function)} reads {name} from its own class {owner}, which has not set it on this path."
        return _own_bug(package, reason, case)
    return None


def _defines(package: str, symbol: str, case: Case) -> bool:
    index = case.installed.index(package)
    return bool(index and index.homes(symbol))


def _imported_from(package: str, frame: Frame, name: str, case: Case) -> str | None:
    """The listed package from which the frame's file imports a name, or `python`."""
    index = case.installed.index(package)
    file = index.file(frame.module) if index else None
    if not (index and file):
        return None
    among = case.installed.around(index) or index.everything
    modules = {words[1] for words, releases in file.about(name) if words[0] == "import" and releases & among}
    if any(module.partition(".")[0] in sys.stdlib_module_names for module in modules):
        return "python"
    row = providing(modules.pop()) if len(modules) == 1 else None
    return row.name if row else None


def _own_bug(package: str, reason: str, case: Case) -> Finding:
    title = f"This is a bug in {case.installed.label(package)}"
    cause = f"The failing line is in {package}, not in your code. {reason}"
    return Finding(f"library:bug:{package}", title, cause, fixes=_upgrade(package, case), general=True)


def _two_versions(package: str, other: str | None, reason: str, case: Case) -> Finding:
    who = case.installed.label(package)
    whom = case.installed.label(other) if other else "a package that it calls"
    cause = f"The failing line is in {package}, and was written for another release of that function. {reason}"
    matching = Fix(f"Install the version of {other or 'that package'} that the requirements of {who} name")
    title = f"{wording.opening(who)} and {whom} are incompatible versions"
    fixes = (matching, wording.upgrade_fix(package))
    return Finding(f"library:call:{package}", title, cause, fixes=fixes, general=True)


def _upgrade(package: str, case: Case) -> tuple[Fix, ...]:
    """No release is known to fix it, so the report comes first for someone who has the newest."""
    report = Fix(f"Report it to {package} with this traceback, and use the release before until it is fixed")
    if not wording.has_later_release(package, case.installed):
        return (report,)
    return wording.upgrade_fix(package), Fix(f"If the newest release fails too, report it to {package}")

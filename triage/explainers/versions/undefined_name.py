"""A `NameError` in a library: an import that a condition skipped, or code that it generated from another library."""

import re
from collections.abc import Iterator

from triage.answer import Finding, Fix
from triage.explainers.case import Case
from triage.explainers.versions import wording
from triage.packages import named, providing
from triage.releases.history import history_of
from triage.releases.pin import pin_for
from triage.report import Frame
from triage.report.parse import python_errors

_AVAILABLE = re.compile(r"is_(\w+?)_(?:\d_)?available\((?:(?:min_version=)?['\"]([\d.]+)['\"])?")


def explain(case: Case) -> Iterator[Finding]:
    undefined = python_errors.undefined(case.failure.message)
    frame = case.failure.frames[-1] if case.failure.frames else None
    if undefined and undefined.scope == "global" and frame:
        yield from _generated(undefined.name, case) if _is_generated(case) else _guarded(undefined.name, frame, case)


def _is_generated(case: Case) -> bool:
    """unsloth copies functions out of transformers and trl, edits their text and runs it."""
    *others, last = case.failure.frames
    by_exec = last.path == "<string>" and any(item.package in ("unsloth", "unsloth-zoo") for item in others[-2:])
    return by_exec or "unsloth_compiled_cache" in last.path


def _generated(name: str, case: Case) -> Iterator[Finding]:
    cause = (
        f"unsloth copies functions out of transformers and trl, but not everything that they import. Your release of "
        f"one of those uses `{name}`, which your unsloth does not know about."
    )
    upgrade = wording.upgrade_fix("unsloth")
    fix = Fix(f"{upgrade.title}, and delete the generated code", steps=f"{upgrade.steps}\nrm -r unsloth_compiled_cache")
    title = "unsloth is older than the transformers or trl that it patches"
    yield Finding("generated:unsloth", title, cause, fixes=(fix,), general=True)


def _guarded(name: str, frame: Frame, case: Case) -> Iterator[Finding]:
    installed = case.installed
    index = installed.index(frame.package)
    file = index.file(frame.module) if index else None
    if not (index and file and frame.package):
        return
    among = installed.around(index) or index.everything
    facts = [words for words, releases in file.about(name) if releases & among]
    source = next((words[1:] for words in facts if words[0] == "import"), None)
    guard = next((words[1] for words in facts if words[0] == "guarded"), None)
    if not (source and guard):
        return
    available = _AVAILABLE.search(guard)
    row = providing(source[0]) or (named(available[1]) if available else None)
    if row is None or row.name == index.package:
        return
    condition = "inside `try`, and that import failed" if guard == "try" else "only if a check passes, and it did not"
    if available:
        condition = f"only if `{available[0].partition('(')[0]}()` is true, and it was not"
    who = wording.opening(installed.label(index.package))
    cause = f"{who} imports `{name}` {condition}. So {row.name} is missing, too old, or fails to import."
    fixes = [wording.upgrade_fix(row.name, cost="Restart Python afterwards: the check runs once, at import.")]
    history = history_of(".".join(source), installed.cache_dir) if source[0][0] != "." else None
    theirs = installed.releases(history.index) if history else 0
    if history and history.present and theirs and not theirs & history.present:
        pin = pin_for(history.index, history.present, installed, fails=history.lacking, keep=index.package)
        cause = f"{who} imports `{name}` {condition}. It is in {wording.spans(history.index, history.present)}."
        fixes = [wording.pin_fix(pin)] if pin else fixes
    elif source[0][0] != ".":
        statement = f"from {source[0]} import {source[1]}" if source[1:] else f"import {source[0]}"
        fixes.append(Fix("If it is installed already, see why it fails", steps=f'python -c "{statement}"'))
    yield Finding(f"guarded:{row.name}", f"{who} could not import {row.name}", cause, fixes=tuple(fixes))

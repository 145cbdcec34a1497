"""A `NameError` in a library: an import that a condition skipped, or a bug of that release."""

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
    if not (undefined and undefined.scope == "global" and frame and frame.package and frame.module):
        return
    guarded = list(_guarded(undefined.name, frame, case))
    if guarded or not named(frame.package) or (frame.code and undefined.name not in frame.code):
        yield from guarded
        return
    who = wording.opening(case.installed.label(frame.package))
    cause = (
        f"The line that uses `{undefined.name}` is in {frame.package}, not yours. Either that release has a bug, "
        "or it skipped the import because an optional package is missing or fails to load."
    )
    title = f"{who} uses a name that it did not define"
    yield Finding(f"undefined:{frame.package}", title, cause, fixes=(wording.upgrade_fix(frame.package),), general=True)


def _guarded(name: str, frame: Frame, case: Case) -> Iterator[Finding]:
    installed = case.installed
    index = installed.index(frame.package)
    file = index.file(frame.module) if index else None
    if not (index and file and frame.package):
        return
    among = installed.around(index) or index.everything
    facts = [words for words, releases in file.about(name) if releases & among]
    source = next((words[1:] for words in facts if words[0] == "import"), None)
    # If the file imports the name and it is undefined all the same, the import was skipped, recorded guard or not.
    guard = next((words[1] for words in facts if words[0] == "guarded"), "")
    if not source:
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

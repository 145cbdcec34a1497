"""Copied, patched or remote code that relies on how a library behaved, where no name or signature shows the change."""

import re
from collections.abc import Iterator

from triage.answer import Finding
from triage.explainers.case import Case
from triage.explainers.versions import behaviour_table, behaviour_table_others
from triage.explainers.versions.boundary import crossed
from triage.releases.askers import callers_of

_SEARCHED_CHARACTERS = 20_000


def explain(case: Case) -> Iterator[Finding]:
    failure = case.failure
    frames = [frame for frame in callers_of(failure) if frame.package != "torch"]
    # A line that was pasted without its frame does not show whose it is.
    line = frames[0].code if frames else case.report.text[:_SEARCHED_CHARACTERS]
    for change in (*behaviour_table.CHANGES, *behaviour_table_others.CHANGES):
        if not _says(failure.message[:2000], change.message) or not re.search(change.line, line):
            continue
        if not re.search(change.mention, case.report.text[:_SEARCHED_CHARACTERS]):
            continue
        is_inside = frames[0].package == change.package if frames else not change.line
        if change.inside not in (None, is_inside):
            continue
        asker = next((frame.package for frame in frames[:1] if frame.package != "gradio-client"), None)
        details = (change.key, change.package, change.version, change.cause)
        yield from filter(None, [crossed(case, *details, too_old=change.too_old, edit=change.edit, asker=asker)])
        return


def _says(message: str, wording: str) -> bool:
    if wording.endswith("$"):
        return bool(re.search(wording, message))
    return any(words in message for words in wording.split("|"))

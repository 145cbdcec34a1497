"""A checkpoint that pickled a class which the loading code does not have."""

from collections.abc import Iterator

from triage.answer import Finding, Fix
from triage.explainers.case import Case
from triage.explainers.versions import wording
from triage.quoting import quoted
from triage.releases.history import history_of
from triage.releases.missing import pickled
from triage.releases.pin import pin_for


def explain(case: Case) -> Iterator[Finding]:
    found = pickled(case.failure)
    # A class of the main script is missing for other reasons: a spawned worker, or another script that saved it.
    if found is None or found[1].startswith("__") or not found[0][:1].isupper():
        return
    name, module = found
    history = history_of(f"{module}.{name}", case.settings.cache_dir) if module else None
    cause = (
        f"The checkpoint is a pickle that names the class {quoted(name)}, which the loading code does not have. "
        "It was saved with another version, and the class was added, moved or removed in between."
    )
    fixes = [Fix("Load it with the same version that saved it, and save only its `state_dict()` from there")]
    if history and history.present:
        cause += f" It is in {wording.spans(history.index, history.present)}."
        pin = pin_for(history.index, history.present, case.installed, fails=history.lacking)
        fixes = [wording.pin_fix(pin), *fixes] if pin else fixes
    elif not module and not any("load" in frame.code or "train" in frame.function for frame in case.failure.frames):
        return
    yield Finding("pickle:class", "The checkpoint was saved by another version of the code", cause, fixes=tuple(fixes))

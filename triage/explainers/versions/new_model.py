"""A model that is newer than the reporter's transformers, where the error does not name its type."""

import re
from collections.abc import Iterator

from triage.answer import Finding, Fix, Role
from triage.explainers.case import Case
from triage.explainers.versions import wording
from triage.releases.history import MODEL_TYPE_PREFIX, History, history_of
from triage.releases.pin import pin_for

_HIDDEN = re.compile(r"Processor was not found|Failed to load (?:processor|tokenizer)")
_UNRECOGNISED = re.compile(r"Unrecognized (?:processing class|image processor|video processor)|not supported yet in")
_MODEL = re.compile(r"(?<![A-Za-z\d])[A-Za-z]{3,12}[-_]?\d[\w.-]{0,40}")
_MOST_MENTIONS = 12


def explain(case: Case) -> Iterator[Finding]:
    message = case.failure.message[:1000]
    hidden = _HIDDEN.search(message)
    if not (hidden or _UNRECOGNISED.search(message)):
        return
    installed = case.installed
    history = _model_type(case)
    theirs = installed.around(history.index) if history else 0
    look = Fix(
        "See the real error by loading the processor alone",
        steps="python -c \"from transformers import AutoProcessor; AutoProcessor.from_pretrained('YOUR_MODEL')\"",
    )
    since = ""
    if history:
        name = history.name.removeprefix(MODEL_TYPE_PREFIX)
        since = f"The model type `{name}` is in {wording.spans(history.index, history.present)}."
    if history and theirs and not theirs & history.present:
        pin = pin_for(history.index, history.present, installed)
        title = f"{wording.opening(installed.label('transformers'))} is older than your model"
        fixes = (wording.pin_fix(pin),) if pin else ()
        yield Finding(f"model:{history.name}", title, since, fixes=fixes, verification=wording.SOURCE_CHECKED)
    elif history and not (theirs or hidden):
        title = "Your transformers is probably older than your model"
        yield Finding(f"model:{history.name}", title, since, fixes=(wording.upgrade_fix("transformers"),), general=True)
    elif hidden:
        cause = (
            "LLaMA-Factory catches the error from `AutoProcessor` or `AutoTokenizer` and raises this one instead. The "
            "usual ones are a transformers older than the model, and a model folder that lacks a file such as "
            f"`preprocessor_config.json`. {'' if theirs else since}"
        )
        # An issue asks for the cause, and the usual one is ruled out where the release is known to have the model.
        role: Role = "context" if case.report.title and theirs else "cause"
        title = "The real loading error is hidden"
        yield Finding("model:processor", title, cause.strip(), role, fixes=(look,), general=True)


def _model_type(case: Case) -> History | None:
    """Of the first model that the report names, such as `qwen2_5_vl` for Qwen2.5-VL-7B."""
    mentions = dict.fromkeys(_MODEL.findall("\n".join([*case.report.models, case.report.text[:4000]])))
    for mention in list(mentions)[:_MOST_MENTIONS]:
        parts = re.split(r"[-_.]+", re.sub(r"^([a-z]+)[-_](\d)", r"\1\2", mention.lower()))[:4]
        for length in range(len(parts), 0, -1):
            history = history_of(MODEL_TYPE_PREFIX + "_".join(parts[:length]), case.settings.cache_dir)
            if history and history.present:
                return history
    return None

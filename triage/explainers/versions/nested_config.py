"""Code for text models reads a size at the top of a multimodal model's config, which keeps it in `text_config`."""

from collections.abc import Iterator

from triage.answer import Finding, Fix
from triage.explainers.case import Case
from triage.explainers.versions import wording
from triage.explainers.versions.library_line import SIZES
from triage.packages import named
from triage.quoting import quoted
from triage.releases.askers import callers_of
from triage.releases.history import history_of
from triage.report.parse import python_errors


def explain(case: Case) -> Iterator[Finding]:
    missing = python_errors.no_attribute(case.failure.message)
    if not (missing and missing.owner.endswith("Config") and missing.name in SIZES) or (case.api and case.api.spans):
        return
    history = history_of(f"transformers.{missing.owner}.text_config", case.settings.cache_dir)
    if not (history and history.present):
        return
    asker = next((frame.package for frame in callers_of(case.failure) if f".{missing.name}" in frame.code), None)
    cause = (
        f"{quoted(missing.owner)} describes a multimodal model, and has a part for each of its submodels. The code "
        "that failed was written for text models, or loads this one with a text-only class."
    )
    fixes = (
        wording.upgrade_fix(asker) if asker and named(asker) else Fix(f"Read `config.text_config.{missing.name}`"),
        Fix("Load the model with the class that its config names, and use code that supports this architecture"),
    )
    title = f"This model keeps {quoted(missing.name)} under `text_config`"
    yield Finding("config:nested", title, cause, fixes=fixes, verification=wording.SOURCE_CHECKED, general=True)

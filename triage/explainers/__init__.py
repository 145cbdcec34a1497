"""The explainers, best first. Each is a module whose `explain(case)` yields findings, or nothing when it is unsure."""

import importlib
import logging
from collections.abc import Iterator
from dataclasses import dataclass

from triage import logs
from triage.answer import Finding
from triage.errors import TriageError
from triage.explainers.case import Case
from triage.verify.reporter import Reporter

FOR_A_CRASH: tuple[str, ...] = (
    "versions.environment",
    "entries.explain",
    "versions.missing_name",
    "versions.signature",
    "versions.choices",
    "versions.config_keys",
    "versions.version_check",
    "versions.compiled",
    "versions.python_version",
    "versions.undefined_name",
    "versions.pickles",
    "versions.mixed_files",
    "versions.libraries",
    "observed.silent",
)
WITHOUT_A_CRASH: tuple[str, ...] = ("observed.silent",)
LAST_RESORTS: tuple[str, ...] = ("versions.upstream",)
"""They use the network, so they are asked only about a crash that the others leave open."""
_MOST_ALTERNATIVES = 3


@dataclass(frozen=True)
class Findings:
    ranked: tuple[tuple[Finding, ...], ...]
    """Each is one cause, or alternatives that fit equally well."""
    context: tuple[Finding, ...]
    notes: tuple[str, ...]


def findings_for(case: Case, explainers: tuple[str, ...] = ()) -> Findings:
    ranked: list[tuple[Finding, ...]] = []
    context: list[Finding] = []
    notes: list[str] = []
    reporter = Reporter(case.report, case.versions, case.settings)
    for name in explainers or (FOR_A_CRASH if case.report.failure else WITHOUT_A_CRASH):
        try:
            explainer = importlib.import_module(f"{__name__}.{name}")
            found = [reporter.fitted(item) for item in explainer.explain(case) if item.id not in case.settings.muted]
        except TriageError as error:
            notes.append(f"Answered without the `{name}` explainer: {error}.")
        except Exception as error:
            logs.event("fault", logging.ERROR, error, explainer=name)
            notes.append(f"The `{name}` explainer failed with `{type(error).__name__}`. That is a bug in triage.")
        else:
            ranked += _groups(found)
            context += (finding for finding in found if finding.role == "context")
    ranked.sort(key=lambda group: all(finding.general for finding in group))
    return Findings(tuple(ranked), tuple(context), tuple(notes))


def _groups(found: list[Finding]) -> Iterator[tuple[Finding, ...]]:
    alternatives = tuple(finding for finding in found if finding.role == "alternative")
    for finding in found:
        if finding.role == "cause":
            yield (finding,)
        elif alternatives and finding is alternatives[0]:
            yield alternatives[:_MOST_ALTERNATIVES]

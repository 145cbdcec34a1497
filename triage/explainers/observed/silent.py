"""The probe's warnings, each explained by the entry of the same name."""

from collections.abc import Iterator
from dataclasses import replace

from triage.answer import Finding
from triage.explainers.case import Case
from triage.explainers.entries.explain import finding_of
from triage.explainers.observed.places import location_of
from triage.kb.advice import advise
from triage.kb.conditions import plain
from triage.kb.evidence import weigh
from triage.kb.load import KnowledgeBase
from triage.verify.plan import plan_for


def explain(case: Case) -> Iterator[Finding]:
    """Without a crash the first is the cause. The others, and all of them beside a crash, are context."""
    workspace = case.workspace
    if not (workspace and workspace.observed and workspace.observed.warnings):
        return
    kb = KnowledgeBase(case.settings.kb)
    has_cause = case.report.failure is not None
    for alert in workspace.observed.warnings:
        if alert.precedes_crash or alert.name not in kb.folders or alert.name in case.settings.muted:
            continue
        candidate = weigh(kb.entry(alert.name), case.facts)
        if not candidate.fits:
            continue
        details = {name: plain(str(value)) for name, value in alert.details.items()}
        candidate = replace(candidate, values={**details, **candidate.values})
        advice = advise(candidate, case.facts)
        plan = plan_for(candidate.entry, advice, case.facts.versions, case.settings.device)
        finding = finding_of(candidate, advice, plan, kb, "context" if has_cause else "cause")
        yield replace(finding, location=location_of(workspace, alert.path, alert.line, alert.function))
        has_cause = True

"""The findings for the entries that fit a crash best."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import replace

from triage.answer import Finding, Fix, Question, Role, Trap, Verification
from triage.errors import TriageError
from triage.explainers import blame
from triage.explainers.case import Case
from triage.explainers.entries.environment import for_environment
from triage.explainers.entries.ranking import leaders
from triage.explainers.frameworks.own_settings import with_own_settings
from triage.kb import edits
from triage.kb.advice import EntryAdvice, advise
from triage.kb.conditions import fill, holds
from triage.kb.evidence import Candidate
from triage.kb.fill import confirmed, filled
from triage.kb.load import KnowledgeBase
from triage.kb.passes import Pass, current_passes
from triage.kb.schema import Entry, Repro
from triage.rewrite import filled as filled_rewrite
from triage.verify.plan import Plan, plan_for

_NUMBER = re.compile(r"\d+(\.\d+)*", re.ASCII)
_NOTHING_TO_RUN = "The fixes for this case are steps on your machine."


def explain(case: Case) -> Iterator[Finding]:
    best = leaders(case.candidates)
    for candidate in best:
        finding = _finding(candidate, case, "cause" if len(best) == 1 else "alternative")
        kb, docs = case.matcher.kb, case.settings.docs_url
        if docs and kb.folders[finding.id].parent == kb.roots[0]:
            finding = replace(finding, sources=(f"{docs.rstrip('/')}/catalogue.md#{finding.id}", *finding.sources))
        if blame.entry_stands(finding, case):
            yield with_own_settings(for_environment(finding, case), case.report)


def _finding(candidate: Candidate, case: Case, role: Role) -> Finding:
    entry, facts = candidate.entry, case.facts
    advice = advise(candidate, facts)
    values = confirmed(advice.repro, candidate.values, facts.cache_dir) if advice.repro else {}
    if advice.repro and any(value != advice.repro.fill[name].word for name, value in values.items()):
        entry = filled(entry, advice.repro.script, values, facts.cache_dir)
        advice = replace(advice, repro=entry.repro(advice.repro.script))
    else:
        values = {}
    plan = plan_for(entry, advice, facts.versions, case.settings.device)
    if candidate.resembles:
        return _resembling(finding_of(replace(candidate, entry=entry), advice, None, case.matcher.kb, role))
    plan = plan and plan.model_copy(update={"values": values})
    finding = finding_of(replace(candidate, entry=entry), advice, plan, case.matcher.kb, role)
    if advice.repro:
        slots = advice.repro.fill.items()
        others = [
            slot.word
            for name, slot in slots
            if name not in values and candidate.values.get(name, slot.word) != slot.word
        ]
        finding = replace(finding, fixes=tuple(_shown_for(fix, others) for fix in finding.fixes))
    general = entry.general if isinstance(entry.general, bool) else holds(entry.general, facts, candidate.values)
    return replace(finding, general=general not in (False, None))


def _resembling(finding: Finding) -> Finding:
    """Nothing is run, since a repro that fails in other words than the report's verifies nothing about it."""
    cause = f"{finding.cause} Your message is close to this error's, but not the same, so this may be another."
    verification = Verification(None, no_repro="The repro's error has other words than yours.")
    return replace(finding, cause=cause, general=True, verification=verification)


def _shown_for(fix: Fix, words: list[str]) -> Fix:
    """Where the reporter's name could not be filled in, the title says which one the diff is about."""
    word = next((word for word in words if word in fix.diff), None)
    return replace(fix, title=f"{fix.title} (shown for `{word}`)") if word else fix


def finding_of(
    candidate: Candidate, advice: EntryAdvice, plan: Plan | None, kb: KnowledgeBase, role: Role = "cause"
) -> Finding:
    entry, say, repro = candidate.entry, candidate.say, advice.repro
    question = entry.question
    if repro:
        script, last_pass = entry.scripts[repro.script], _last_pass(kb, entry, repro)
        verification = Verification(
            plan, script, tuple(repro.packages), repro.proves, repro.stand_in, last_pass=last_pass
        )
    else:
        verification = Verification(None, no_repro=entry.no_repro or _NOTHING_TO_RUN)
    return Finding(
        id=entry.id,
        title=say(candidate.headline or entry.headline or entry.title),
        cause=" ".join([say(candidate.cause or entry.cause), *candidate.remarks]),
        role=role,
        evidence=candidate.evidence,
        against=candidate.against,
        score=candidate.score,
        fixes=tuple(_fix(candidate, number, verification) for number in advice.fixes),
        traps=tuple(
            Trap(say(entry.traps[number].title), say(entry.traps[number].why), number) for number in advice.traps
        ),
        question=Question(say(question.ask), say(question.means), question.check) if question else None,
        verification=verification,
        sources=entry.sources,
    )


def _fix(candidate: Candidate, number: int, verification: Verification) -> Fix:
    fix = candidate.entry.fixes[number]
    # A command takes only numbers from a report.
    numbers = {name: value for name, value in candidate.values.items() if _NUMBER.fullmatch(value)}
    return Fix(
        title=candidate.say(fix.title),
        diff=edits.diff(verification.script or None, fix.edits),
        requirements=fix.requirements,
        steps=fix.steps and fill(fix.steps, {**candidate.entry.values, **numbers}),
        cost=candidate.say(fix.cost or ""),
        workaround=fix.workaround,
        unsafe=fix.unsafe,
        arm=number if fix.runnable else None,
        edits=fix.edits,
        rewrites=tuple(filled_rewrite(rewrite, candidate.values) for rewrite in fix.rewrites),
        detail=verification.no_repro if fix.runnable else "",
    )


def _last_pass(kb: KnowledgeBase, entry: Entry, repro: Repro) -> Pass | None:
    with contextlib.suppress(TriageError):  # A damaged record is for lint to report; the answer stands without it.
        if entry.id in kb.folders:
            return current_passes(kb.folders[entry.id], entry).get(repro.script)
    return None

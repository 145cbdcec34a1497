"""The findings for the entries that fit a crash best."""

import contextlib
from collections.abc import Iterator

from triage.answer import Finding, Fix, Question, Role, Trap, Verification
from triage.errors import TriageError
from triage.explainers.case import Case
from triage.explainers.entries.ranking import leaders
from triage.kb import edits
from triage.kb.advice import Advice, advise
from triage.kb.evidence import Candidate
from triage.kb.load import KnowledgeBase
from triage.kb.passes import Pass, current_passes
from triage.kb.schema import Entry, Repro
from triage.verify.plan import Plan, plan_for


def explain(case: Case) -> Iterator[Finding]:
    best = leaders(case.candidates)
    for candidate in best:
        advice = advise(candidate, case.facts)
        plan = plan_for(candidate.entry, advice, case.facts.versions, case.settings.device)
        yield finding_of(candidate, advice, plan, case.matcher.kb, "cause" if len(best) == 1 else "alternative")


def finding_of(
    candidate: Candidate, advice: Advice, plan: Plan | None, kb: KnowledgeBase, role: Role = "cause"
) -> Finding:
    entry, say, repro = candidate.entry, candidate.say, advice.repro
    question = entry.question
    if repro:
        script, last_pass = entry.scripts[repro.script], _last_pass(kb, entry, repro)
        verification = Verification(
            plan, script, tuple(repro.packages), repro.proves, repro.stand_in, last_pass=last_pass
        )
    else:
        verification = Verification(None, no_repro=entry.no_repro or "")
    return Finding(
        id=entry.id,
        title=say(entry.headline or entry.title),
        cause=" ".join([say(entry.cause), *candidate.remarks]),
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
    return Fix(
        title=candidate.say(fix.title),
        diff=edits.diff(verification.script or None, fix.edits),
        requirements=fix.requirements,
        steps=fix.steps,
        cost=candidate.say(fix.cost),
        workaround=fix.workaround,
        unsafe=fix.unsafe,
        arm=number if fix.runnable else None,
        edits=fix.edits,
        detail=verification.no_repro if fix.runnable else "",
    )


def _last_pass(kb: KnowledgeBase, entry: Entry, repro: Repro) -> Pass | None:
    with contextlib.suppress(TriageError):  # A damaged record is for lint to report; the answer stands without it.
        if entry.id in kb.folders:
            return current_passes(kb.folders[entry.id], entry).get(repro.script)
    return None

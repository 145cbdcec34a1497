"""An answer with a model's help. The model may reorder the matches; it cannot add, drop or change one."""

from dataclasses import replace

from triage.answer import Answer
from triage.explainers.case import Case
from triage.llm import explanation
from triage.llm.assist import Assistance, fit_fix, order_causes
from triage.llm.backend import ModelFailed
from triage.llm.model import Model


def assisted(answer: Answer, case: Case, model: Model, may_explain: bool) -> Answer:
    try:
        if answer.verdict == "ambiguous":
            return _ordered(answer, model)
        if may_explain and all(match.general for match in answer.matches):
            return _explained(answer, case, model)
        return _fitted(answer, model)
    except ModelFailed as error:
        return replace(answer, notes=(*answer.notes, f"Answered without the language model: {error}."))


def _ordered(answer: Answer, model: Model) -> Answer:
    said = order_causes(model, answer.report, answer.matches) if answer.failure else None
    chosen = said.choice.entry if said and said.choice else None
    return replace(answer, matches=tuple(sorted(answer.matches, key=lambda match: match.id != chosen)), assistance=said)


def _explained(answer: Answer, case: Case, model: Model) -> Answer:
    deadline = model.deadline()
    name = model.name(deadline)
    outcome = explanation.explain(model, answer, case, deadline)
    if outcome.explanation is None:
        return replace(answer, notes=(*answer.notes, f"The language model gave no explanation: {outcome.dropped}."))
    return replace(answer, assistance=Assistance(name, explanation=outcome.explanation))


def _fitted(answer: Answer, model: Model) -> Answer:
    for match in answer.matches:
        if match.verification and match.fixes and (fix := match.fixes[0]).status == "verified":
            said = fit_fix(model, answer.report, fix.title, match.verification.script, fix.edits)
            return replace(answer, assistance=said)
    return answer

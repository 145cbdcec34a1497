"""An answer with a model's help. The model may reorder the matches; it cannot add, drop or change one."""

from dataclasses import replace

from triage.answer import Answer
from triage.llm.assist import Assistance, fit_fix, guess_cause, order_causes
from triage.llm.backend import ModelFailed
from triage.llm.model import Model


def assisted(answer: Answer, model: Model, may_guess: bool) -> Answer:
    try:
        said = _ask(answer, model, may_guess)
    except ModelFailed as error:
        return replace(answer, notes=(*answer.notes, f"Answered without the language model: {error}."))
    chosen = said.choice.entry if said and said.choice else None
    return replace(answer, matches=tuple(sorted(answer.matches, key=lambda match: match.id != chosen)), assistance=said)


def _ask(answer: Answer, model: Model, may_guess: bool) -> Assistance | None:
    if answer.verdict == "ambiguous":
        return order_causes(model, answer.report, answer.matches)
    if answer.verdict == "unknown":
        return guess_cause(model, answer.report, answer.related) if may_guess else None
    for match in answer.matches:
        if match.verification and match.fixes and (fix := match.fixes[0]).status == "verified":
            return fit_fix(model, answer.report, fix.title, match.verification.script, fix.edits)
    return None

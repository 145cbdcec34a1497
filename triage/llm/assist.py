"""Giving a model whichever job an answer leaves open."""

from collections.abc import Sequence
from dataclasses import dataclass

from triage.answer import Finding
from triage.kb.schema import Edit
from triage.llm import adapt, choose, guess
from triage.llm.model import Model, Prompt
from triage.report import Report
from triage.tracker.related import Related


@dataclass(frozen=True)
class Assistance:
    """What a model added to an answer. No verdict and no status depends on it."""

    model: str
    choice: choose.Choice | None = None
    adapted: str | None = None
    """The first verified fix, as a diff to the reporter's script. It has not been run."""
    guess: str | None = None


def order_causes(model: Model, report: Report, candidates: Sequence[Finding]) -> Assistance | None:
    name, reply = _ask(model, choose.prompt(report, candidates))
    choice = choose.read(reply, report, candidates)
    return Assistance(name, choice=choice) if choice else None


def fit_fix(model: Model, report: Report, title: str, repro: str, fix: Sequence[Edit]) -> Assistance | None:
    task = adapt.task_for(report, title, repro, fix)
    if task is None:
        return None
    name, reply = _ask(model, adapt.prompt(task))
    diff = adapt.read(reply, task)
    return Assistance(name, adapted=diff) if diff else None


def guess_cause(model: Model, report: Report, related: Sequence[Related]) -> Assistance | None:
    name, reply = _ask(model, guess.prompt(report, related))
    text = guess.read(reply, report, related)
    return Assistance(name, guess=text) if text else None


def _ask(model: Model, prompt: Prompt) -> tuple[str, str]:
    deadline = model.deadline()
    # A server may call its model by the path of its file.
    name = model.name(deadline)
    return name.rpartition("/")[2] if name.startswith("/") else name, model.ask(prompt, deadline)

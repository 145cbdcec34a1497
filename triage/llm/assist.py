"""Giving a model whichever job an answer leaves open."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from triage.answer import Finding
from triage.kb.schema import ScriptEdit
from triage.llm import adapt, choose
from triage.llm.explanation import Explanation
from triage.llm.model import Model, Prompt
from triage.report import Report


@dataclass(frozen=True)
class Investigation:
    finding: Finding | None = None
    """Set if the model's repro failed as the report did, and passed with its fix."""
    versions: Mapping[str, str] = field(default_factory=dict)
    on_reported_versions: bool = False
    folder: Path | None = None
    """Where the draft entry was written."""
    problem: str = ""


@dataclass(frozen=True)
class Assistance:
    """What a model added to an answer. No verdict and no status depends on it."""

    model: str
    choice: choose.Choice | None = None
    adapted: str | None = None
    """The first verified fix, as a diff to the reporter's script. It has not been run."""
    explanation: Explanation | None = None
    investigation: Investigation | None = None

    @property
    def guess(self) -> str | None:
        finding = self.explanation.finding if self.explanation else None
        return f"{finding.cause} {finding.fixes[0].title}" if finding else None


def order_causes(model: Model, report: Report, candidates: Sequence[Finding]) -> Assistance | None:
    name, reply = _ask(model, choose.prompt(report, candidates))
    choice = choose.read(reply, report, candidates)
    return Assistance(name, choice=choice) if choice else None


def fit_fix(model: Model, report: Report, title: str, repro: str, fix: Sequence[ScriptEdit]) -> Assistance | None:
    task = adapt.task_for(report, title, repro, fix)
    if task is None:
        return None
    name, reply = _ask(model, adapt.prompt(task))
    diff = adapt.read(reply, task)
    return Assistance(name, adapted=diff) if diff else None


def _ask(model: Model, prompt: Prompt) -> tuple[str, str]:
    deadline = model.deadline()
    return model.name(deadline), model.ask(prompt, deadline)

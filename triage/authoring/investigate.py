"""Proving a model's idea of an unsolved crash: it writes a repro and a fix, and the sandbox runs both."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from triage.answer import Answer
from triage.authoring.draft import Order, Subject, draft_entry, staged
from triage.authoring.scaffold import default_id
from triage.errors import TriageError
from triage.explainers.entries.explain import finding_of
from triage.kb.advice import whole_advice
from triage.kb.evidence import Candidate
from triage.llm.assist import Assistance, Investigation
from triage.llm.dossier import dossier
from triage.packages import named
from triage.pipeline import Pipeline
from triage.settings import Settings
from triage.verify.observer import Observer
from triage.workspace import Workspace

_DRAFT_ID = "draft"


def investigate(
    answer: Answer, pipeline: Pipeline, workspace: Workspace | None, root: Path, observer: Observer
) -> Answer:
    """A draft that passes is written under `root`."""
    assert answer.failure
    problems: list[str] = []
    order = Order(
        root, _free_id(root, default_id(answer.failure)), also_allowed=runnable_packages(answer, pipeline.settings)
    )
    try:
        said = answer.assistance or Assistance(pipeline.model.name(pipeline.model.deadline()))
        subject = subject_of(answer, pipeline, workspace)
        folder = draft_entry(subject, order, pipeline, observer, lambda _, problem: problems.append(problem))
    except TriageError as error:
        return replace(answer, notes=(*answer.notes, f"Not investigated: {error}."))
    if folder:
        files = {path.name: path.read_text(encoding="utf-8") for path in folder.iterdir()}
        outcome = replace(proven(files, answer), folder=folder)
    else:
        outcome = Investigation(problem=problems[-1].partition("\n")[0])
    return replace(answer, assistance=replace(said, investigation=outcome))


def subject_of(answer: Answer, pipeline: Pipeline, workspace: Workspace | None = None) -> Subject:
    evidence = dossier(answer, pipeline.case(answer.report, workspace), pipeline.model.deadline())
    if answer.assistance and answer.assistance.explanation:
        finding = answer.assistance.explanation.finding
        evidence = f"Your explanation: {finding.cause} {finding.fixes[0].title}\n\n{evidence}"
    return Subject(answer, answer.report.text, evidence=evidence)


def runnable_packages(answer: Answer, settings: Settings) -> list[str]:
    """The listed packages in the traceback that can be imported on a CPU."""
    errors = answer.failure.errors if answer.failure else ()
    packages = (named(frame.package, settings.packages) for error in errors for frame in error.frames if frame.package)
    return [package.name for package in packages if package and not package.needs_gpu]


def proven(files: Mapping[str, str], answer: Answer) -> Investigation:
    """From a draft's files, with the record of their pass."""
    with staged(files, _DRAFT_ID) as kb:
        entry = kb.entry(_DRAFT_ID)
        finding = finding_of(Candidate(entry), whole_advice(entry, entry.repros[0]), None, kb)
    assert finding.verification and finding.verification.last_pass
    ran = finding.verification.last_pass.versions
    reported = {name: answer.versions[name].candidates for name in ran if name != "torch" and name in answer.versions}
    exact = bool(reported) and all(ran[name] in candidates for name, candidates in reported.items())
    return Investigation(finding, ran, on_reported_versions=exact)


def _free_id(root: Path, wanted: str) -> str:
    """One more than the folder holds is enough to find a free one."""
    taken = {path.name for path in root.iterdir()} if root.is_dir() else set()
    names = (wanted, *(f"{wanted}-{number}" for number in range(2, len(taken) + 2)))
    return next(name for name in names if name not in taken)

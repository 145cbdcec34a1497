"""Asking a model for a patch, when no rewrite applies."""

from collections.abc import Mapping
from dataclasses import replace

from triage.answer import Finding, Fix
from triage.fix.frames import source_path
from triage.fix.intent import betrayal
from triage.fix.proposals import Proposal
from triage.fix.rehearse import Rehearsal
from triage.fix.result import Change
from triage.llm import guards
from triage.llm.backend import ModelFailed
from triage.llm.model import Model, Prompt, field
from triage.llm.scripts import EDIT_FORM, edits_in
from triage.quoting import shortened
from triage.rewrite.apply import merge
from triage.rewrite.diffs import between
from triage.rewrite.documents import Edit
from triage.rewrite.project import Project

_RULES = f"""You repair a training script that fails. Make the smallest edit that removes the cause of the failure.
Keep every setting and all of the data. Never catch the error, skip rows or delete a step. Use the script's own names.
Start with one line, `WHY: <the cause, in one sentence>`. Then give each edit in exactly this form:

{EDIT_FORM}"""
_MOST_FILES = 3


def patch(model: Model, rehearsal: Rehearsal, left: Finding, sources: Mapping[str, str], used: set[str]) -> Proposal:
    """Raises ModelFailed, also for a patch that may not be tried."""
    project, failure = Project(sources), rehearsal.failure
    frames = [source_path(frame.path) for error in (failure.errors if failure else ()) for frame in error.frames[::-1]]
    paths = [path for path in dict.fromkeys([*frames, *sorted(used)]) if path in used][:_MOST_FILES]
    documents = [document for path in paths if (document := project.document(path))]
    material = "\n\n".join([*(f"# {item.path}\n{item.text}" for item in documents), rehearsal.report.text[-3000:]])
    seen = [left, *rehearsal.answer.context]
    evidence = "\n".join(f"{finding.title}. {finding.cause}" for finding in seen)
    reply = model.ask(Prompt(_RULES, material, "Give the edits.", 1200, evidence=evidence), model.deadline())
    edits: list[Edit] = []
    for edit in edits_in(reply):
        before, after = edit.before.rstrip("\n"), edit.after.rstrip("\n")
        holders = [item for item in documents if before.replace("\n", _newline(item.text)) in item.text]
        before = before.replace("\n", _newline(holders[0].text)) if holders else before
        if len(holders) != 1 or holders[0].text.count(before) != 1:
            raise ModelFailed("its patch does not match the files")
        if guards.runs_something("\n".join(line for line in after.split("\n") if line not in before)):
            raise ModelFailed("its patch starts a process or a download")
        start = holders[0].text.index(before)
        edits.append(holders[0].edit(start, start + len(before), after))
    if any(one.clashes(other) for one in edits for other in edits):
        raise ModelFailed("its edits overlap")
    texts = {path: text for path, text in merge(project, [edits])[0].items() if text != sources[path]}
    if not texts:
        raise ModelFailed("it gave no patch that parses")
    for path, text in texts.items():
        if what := betrayal(path, sources[path], text):
            raise ModelFailed(f"its patch {what}")
    why = shortened(field(reply, "WHY"), 300)
    said = f" The model says: {why}" if why and not any(guards.problems(why)) else ""
    fix = Fix("A patch written by the model", between(sources, texts), cost="Not known. Read it before you keep it.")
    finding = replace(left, cause=f"{left.cause}{said}", fixes=(fix,), verification=None, traps=())
    return Proposal((Change(finding, "model"),), texts)


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"

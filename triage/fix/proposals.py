"""The edits to try for a failure, best first."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from triage.answer import Finding, Fix
from triage.fix import repairs
from triage.fix.account import located
from triage.fix.frames import source_path
from triage.fix.intent import betrayal
from triage.fix.rehearse import Rehearsal
from triage.fix.repairs.scene import Remedy, Scene
from triage.fix.result import Change
from triage.rewrite import Rewrite
from triage.rewrite.apply import apply, merge
from triage.rewrite.diffs import between, lines_changed
from triage.rewrite.orphans import without_orphans
from triage.rewrite.project import Project


@dataclass(frozen=True)
class Proposal:
    changes: tuple[Change, ...]
    texts: Mapping[str, str]
    """The new text of each file that it changes."""
    requirements: tuple[str, ...] = ()


def proposals(rehearsal: Rehearsal, sources: Mapping[str, str], used: set[str]) -> Iterator[Proposal]:
    """Repairs that use what the rehearsal saw, then the rewrites of the explanation's fixes, then its pins."""
    project = Project(sources, used)
    scene = Scene(rehearsal, project, used)
    found = repairs.for_failure(scene)
    foreseen = [remedy for remedy in repairs.foreseen(scene) if not found or remedy.id != found[0].id]
    offered = [_from_remedies(project, [remedy]) for remedy in found]
    if found and foreseen:
        yield _from_remedies(project, [found[0], *foreseen])
    yield from offered
    firsts = {remedy.id: remedy for remedy in reversed(found)}
    if len(firsts) > 1:  # Two faults can have one symptom, and then neither repair moves it alone.
        yield _from_remedies(project, [remedy for remedy in found if firsts[remedy.id] is remedy][:2])
    answer = rehearsal.answer
    findings = [finding for group in (answer.matches, *answer.fallbacks) for finding in group]
    fixes = [(finding, fix) for finding in findings for fix in finding.fixes if not fix.unsafe]
    for finding, fix in fixes:
        rewrites = [_placed(project, item) for item in fix.rewrites if item.op != "pin" and not fix.workaround]
        texts = {path: text for path, text in apply(sources, rewrites).items() if path in used}
        if texts and not any(betrayal(path, sources[path], text) for path, text in texts.items()):
            yield Proposal((_change(project, finding, replace(fix, diff=between(sources, texts), edits=())),), texts)
    for finding, fix in fixes:
        if (fix.requirements and not fix.rewrites) or (fix.requirements and all(i.op == "pin" for i in fix.rewrites)):
            yield Proposal((_change(project, finding, fix),), {}, fix.requirements)


def _change(project: Project, finding: Finding, fix: Fix) -> Change:
    location = located(finding.location, project)
    made = replace(finding, fixes=(replace(fix, detail=""),), location=location, verification=None, traps=())
    return Change(made, "rehearsal")


def _from_remedies(project: Project, remedies: list[Remedy]) -> Proposal:
    texts, taken = merge(project, [remedy.edits for remedy in remedies])
    changes = []
    for remedy in (remedies[position] for position in taken):
        fix = Fix(remedy.action, lines_changed(project, remedy.edits), cost=remedy.side_effect)
        finding = Finding(remedy.id, remedy.title, remedy.cause, location=remedy.location(project), fixes=(fix,))
        changes.append(Change(finding, "rehearsal"))
    return Proposal(tuple(changes), without_orphans(project, texts))


def _placed(project: Project, rewrite: Rewrite) -> Rewrite:
    """One that was made for a notebook's script, moved to the notebook."""
    document = project.document(source_path(rewrite.path)) if source_path(rewrite.path) != rewrite.path else None
    if document is None or rewrite.line is None:
        return replace(rewrite, path=source_path(rewrite.path))
    cell, line = document.place(document.line_starts[min(rewrite.line, len(document.line_starts)) - 1])
    return replace(rewrite, path=document.path, cell=cell, line=line)

"""Turning rewrites into new file contents. Nothing here reads or writes the disk."""

from collections import ChainMap, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from triage.rewrite import code, keywords, renames, replacements, settings
from triage.rewrite.documents import Edit, kind_of
from triage.rewrite.operations import Rewrite
from triage.rewrite.places import paths_for
from triage.rewrite.project import Project
from triage.rewrite.shell_syntax import still_parses
from triage.rewrite.tidying import tidied

_OPERATIONS: dict[str, Callable[[Project, Any], Iterable[Edit]]] = {
    "keyword": keywords.edits,
    "name": renames.edits,
    "insert": code.inserted,
    "replace": replacements.edits,
    "parameter": code.with_parameter,
    "setting": settings.edits,
    "pin": settings.pinned,
}


def apply(sources: Mapping[str, str], rewrites: Iterable[Rewrite]) -> dict[str, str]:
    """The files that change, by path.

    Each rewrite sees the files as they were given. One that finds nothing there, or whose edits clash with another's,
    is tried again on the result. A rewrite that would leave a file that does not parse is left out.
    """
    changed: dict[str, str] = {}
    waiting = list(rewrites)
    while waiting:
        project = Project(ChainMap(changed, sources))  # type: ignore[arg-type]
        groups = [edits_of(project, [rewrite]) for rewrite in waiting]
        texts, taken = merge(project, groups)
        if not texts:
            break
        made = [edit for position in taken for edit in groups[position]]
        waiting = [
            _shifted(project, item, made, texts) for position, item in enumerate(waiting) if position not in taken
        ]
        changed |= texts
    return {path: text for path, text in changed.items() if text != sources[path]}


def edits_of(project: Project, rewrites: Iterable[Rewrite]) -> list[Edit]:
    found = dict.fromkeys(edit for rewrite in rewrites for edit in _OPERATIONS[rewrite.op](project, rewrite))
    documents = {path: project.document(path) for path in {edit.path for edit in found}}
    real = (e for e in found if (document := documents[e.path]) and document.text[e.start : e.end] != e.text)
    return tidied(project, real)


def merge(project: Project, groups: Sequence[Sequence[Edit]]) -> tuple[dict[str, str], list[int]]:
    """The new texts, and the positions of the groups of edits that are in them. A group goes in whole or not at all."""
    accepted: dict[str, list[Edit]] = defaultdict(list)
    taken = []
    for position, group in enumerate(groups):
        if group and not any(edit.clashes(other) for edit in group for other in accepted[edit.path]):
            taken.append(position)
            for edit in group:
                accepted[edit.path].append(edit)
    texts = _spliced(project, accepted)
    if broken := {path for path, text in texts.items() if not _parses(project, path, text)}:
        # Of the groups that touch such a file, keep the first that is sound by itself. The rest can be tried again.
        suspects = [position for position in taken if any(edit.path in broken for edit in groups[position])]
        sound = (item for item in suspects if len(taken) > 1 and merge(project, [groups[item]])[1])
        kept = {*taken} - {*suspects} | {next(sound, -1)}
        if kept - {-1} != {*taken}:
            return merge(project, [group if position in kept else [] for position, group in enumerate(groups)])
        return merge(project, [group if position == taken[0] else [] for position, group in enumerate(groups)])
    return texts, taken


def _spliced(project: Project, edits: Mapping[str, list[Edit]]) -> dict[str, str]:
    documents = filter(None, (project.document(path) for path, own in edits.items() if own))
    return {document.path: document.spliced(dict.fromkeys(edits[document.path])) for document in documents}


def _parses(project: Project, path: str, text: str) -> bool:
    after = Project({path: text})
    if kind_of(path) in ("yaml", "json"):
        return after.config(path) is not None
    if kind_of(path) in ("shell", "notebook"):
        original, edited = project.document(path), after.document(path)
        if not (original and edited and still_parses(original, edited)):
            return False
    if kind_of(path) in ("python", "notebook") and (old := project.module(path)):
        new = after.module(path)
        return new is not None and set(new.bad_cells) <= set(old.bad_cells) and new.repeats() <= old.repeats()
    return True


def _shifted(project: Project, rewrite: Rewrite, edits: list[Edit], texts: Mapping[str, str]) -> Rewrite:
    """With its line counted in the new text."""
    paths = [] if rewrite.line is None else paths_for(project, rewrite, "python", "notebook", "shell", "yaml", "json")
    document = next((project.document(path) for path in paths if path in texts), None)
    offset = document.offset_of(rewrite.cell, rewrite.line) if document and rewrite.line else None
    if document is None or offset is None or rewrite.line is None:
        return rewrite
    above = {
        e for e in edits if e.path == document.path and e.end <= offset and document.place(e.start)[0] == rewrite.cell
    }
    grown = sum(edit.text.count("\n") - document.text.count("\n", edit.start, edit.end) for edit in above)
    return replace(rewrite, line=rewrite.line + grown)

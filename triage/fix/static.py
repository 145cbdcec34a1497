"""The part that `check` plays: its edits go in before the first rehearsal, and stay where they were needed."""

import ast
import os
from collections import ChainMap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from triage.check import Checked, Problem
from triage.check.run import problems_in
from triage.fix.rehearse import Rehearsal
from triage.fix.result import Change
from triage.rewrite.documents import kind_of
from triage.rewrite.modules import Function
from triage.rewrite.project import Project

_BRANCHES = (ast.If, ast.IfExp, ast.BoolOp, ast.Try, ast.Lambda)


def used_files(sources: Mapping[str, str], command: Sequence[str], rehearsals: Iterable[Rehearsal]) -> set[str]:
    """Those that a Python process read, and the shell scripts that the command leads to."""
    used = {record["path"] for rehearsal in rehearsals for record in rehearsal.records("read")}
    project, texts = Project(sources), [" ".join(command)]
    for text in texts:
        for path in project.paths("shell", "python", "notebook"):
            is_named = os.path.basename(path) in text and (path not in used)  # noqa: PTH119
            if is_named and (kind_of(path) == "shell" or text is texts[0]):
                used.add(path)
                texts += [project.text(path)] if kind_of(path) == "shell" else []
    return {path for path in used if path in sources}


def changes_of(problems: Iterable[Problem]) -> list[Change]:
    return [Change(replace(item.finding, fixes=item.finding.fixes[:1]), "check") for item in problems]


def rechecked(checked: Checked, texts: Mapping[str, str]) -> Checked:
    """What `check` finds now: the things that it only warned of, and those that a repair has brought to light."""
    if not texts:
        return checked
    project = Project(ChainMap(dict(texts), checked.files))  # type: ignore[arg-type]
    problems = problems_in(project, checked.libraries, checked.ignore, root=checked.files.root)
    return replace(checked, problems=problems, changed=dict(texts))


def is_certain(checked: Checked, used: set[str]) -> bool:
    """Whether the command can't have passed as it was. An error on a line that may never run does not show that."""
    project = Project(checked.files)
    errors = (item for item in checked.problems if item.severity == "error" and item.location.path in used)
    return any(_is_reached(project, problem, used) for problem in errors)


def _is_reached(project: Project, problem: Problem, used: set[str]) -> bool:
    place, module = problem.location, project.module(problem.location.path)
    if module is None:
        return True
    start = (module.document.offset_of(place.cell, place.line or 1) or 0) + (place.columns or (0,))[0]
    placed = (node for node in module.parents if hasattr(node, "end_col_offset"))
    for node in (node for node in placed if module.span(node)[0] <= start < module.span(node)[1]):
        if isinstance(node, Function):
            if sum(project.text(path).count(f"{node.name}(") for path in used) < 2:
                return False
        elif isinstance(node, _BRANCHES) and not module.source(node).startswith("if __name__"):
            return False
    return True

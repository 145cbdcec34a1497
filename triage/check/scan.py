"""What every rule is given, and how it makes a problem."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from triage.answer import Finding, Fix, Location
from triage.check.guards import Kind, guard_of
from triage.check.libraries import Libraries
from triage.check.problem import Problem, Severity
from triage.rewrite import Replace, Rewrite
from triage.rewrite.apply import edits_of
from triage.rewrite.diffs import lines_changed
from triage.rewrite.documents import Document, Edit
from triage.rewrite.modules import Module
from triage.rewrite.project import Project
from triage.rewrite.tidying import tidied


@dataclass(frozen=True)
class Advice:
    title: str
    rewrites: tuple[Rewrite, ...] = ()
    lost: str = ""
    requirements: tuple[str, ...] = ()

    def for_review(self, why: str = "") -> "Advice":
        rewrites = tuple(replace(rewrite, applicability="review") for rewrite in self.rewrites)
        return replace(self, rewrites=rewrites, lost=f"{self.lost} {why}".strip())


@dataclass(frozen=True)
class Fault:
    """A problem before it has a place."""

    id: str
    name: str
    title: str
    cause: str
    advice: Advice | None = None
    severity: Severity = "error"
    once: bool = False
    """It is about the environment, so one report does for the whole project."""


@dataclass(frozen=True)
class Scan:
    project: Project
    libraries: Libraries
    root: Path | None = None
    """Where the project lies, if it is on this machine."""

    def in_code(
        self, module: Module, node: ast.AST, fault: Fault, kind: Kind = "call", span: tuple[int, int] | None = None
    ) -> list[Problem]:
        """Nothing if the code expects the fault."""
        guard = guard_of(module, node, kind)
        fault = replace(fault, severity="warning") if guard else fault
        return [] if guard == "guarded" else [self.at(module.document, span or module.span(node), fault)]

    def at(self, document: Document, span: tuple[int, int], fault: Fault) -> Problem:
        (cell, line), (start, end) = document.place(span[0]), document.line_at(span[0])
        code = document.text[start:end].rstrip("\r\n")
        location = Location(
            document.path, line, code, cell=cell, columns=(span[0] - start, min(span[1] - start, len(code)))
        )
        fixes, edits = self._fix(fault.advice) if fault.advice else ((), ())
        finding = Finding(fault.id, fault.title, fault.cause, location=location, fixes=fixes)
        above = document.text[document.line_at(max(start - 1, 0))[0] : start].strip()
        return Problem(
            fault.severity, fault.name, finding, edits, above if above.startswith("#") else "", once=fault.once
        )

    def _fix(self, advice: Advice) -> tuple[tuple[Fix], tuple[Edit, ...]]:
        """With only the rewrites that do something here. If the first does nothing the rest would do harm, unless
        they are `Replace`s, each of which stands alone.
        """
        edits: dict[Edit, None] = {}
        used: list[Rewrite] = []
        for rewrite in advice.rewrites:
            new = [edit for edit in edits_of(self.project, [rewrite]) if edit not in edits]
            if isinstance(rewrite, Replace) and any(edit.clashes(other) for edit in new for other in edits):
                continue  # An earlier, longer pattern has covered it.
            if not new and not used and not isinstance(rewrite, Replace):
                break
            used += [rewrite] if new else []
            edits |= dict.fromkeys(new)
        made = tidied(self.project, edits)
        diff = lines_changed(self.project, made)
        return (Fix(advice.title, diff, advice.requirements, cost=advice.lost, rewrites=tuple(used)),), tuple(made)


def pinned(rewrites: Iterable[Rewrite], document: Document, offset: int | None) -> tuple[Rewrite, ...]:
    """For one statement only, or with no offset, for one file."""
    cell, line = (None, None) if offset is None else document.place(offset)
    return tuple(replace(rewrite, path=document.path, line=line, cell=cell) for rewrite in rewrites)


def nearest(word: str, choices: Iterable[str], cutoff: float = 0.8) -> str:
    import difflib

    by_lower = {choice.lower(): choice for choice in choices}
    return next((by_lower[item] for item in difflib.get_close_matches(word.lower()[:100], by_lower, 1, cutoff)), "")

"""The read-only look-ups that a model may ask for."""

import ast
from collections.abc import Iterator, Sequence

from triage.errors import TriageError
from triage.explainers.case import Case
from triage.kb.evidence import Candidate
from triage.llm.backend import Deadline
from triage.llm.reply import LookUp
from triage.releases.changes import first_change
from triage.releases.describe import when
from triage.releases.functions import Function
from triage.releases.source import Library

_LONGEST_QUERY = 300
_LONGEST_RESULT = 5000
_LONGEST_SOURCE = _LONGEST_RESULT - 200
_ENTRIES = 3


def look_up(asked: LookUp, case: Case, deadline: Deadline) -> str:
    query = asked.query.strip()[:_LONGEST_QUERY]
    try:
        if asked.tool == "when":
            found = when(query, case.settings.cache_dir)
        elif asked.tool == "source":
            found = _source(query, Library(case.settings, deadline.left() / 4))
        else:
            found = "\n".join(entries(query, case))
    except TriageError as error:
        found = str(error)
    return f"## Your look-up: {asked.tool} {query}\n{found[:_LONGEST_RESULT]}"


def entries(words: str, case: Case) -> Iterator[str]:
    for entry_id in case.matcher.search(words, _ENTRIES):
        entry = case.matcher.kb.entry(entry_id)
        yield Candidate(entry).say(f"- {entry.title}. {entry.cause} Fix: {entry.fixes[0].title}")


def numbered(lines: Sequence[str], first: int, marked: int = 0) -> str:
    return "\n".join(
        f"{'>' if number == marked else ''}{number} {line[:160]}"
        for number, line in enumerate(lines, first)
        if line.strip()
    )


def _source(query: str, library: Library) -> str:
    match query.split():
        case [package, release, path, where]:
            function = library.function(package, release, path, int(where) if where.isdecimal() else where)
            if function is None:
                return f"{package} {release} has no such file or function."
            history = _next_change(library, package, release, path, function.name)
            return f"{history}\n{_listing(function, int(where) if where.isdecimal() else 0)}"
    return "Give PACKAGE RELEASE path/file.py FUNCTION."


def _next_change(library: Library, package: str, release: str, path: str, name: str) -> str:
    try:
        change = first_change(library, package, release, path, name)
    except TriageError:
        return "Its later releases could not be read."
    return f"It next changed in {change.version}." if change else "It has not changed since."


def _listing(function: Function, line: int) -> str:
    """A long function loses its docstring, and is shown from `line` on."""
    lines = function.text.split("\n")
    match function.node:
        case ast.FunctionDef(body=[ast.Expr(value=ast.Constant(), lineno=first, end_lineno=int(last)), *_]):
            lines[first - function.line : last - function.line + 1] = [""] * (last - first + 1)
    skipped = max(line - function.line - 5, 0)
    text = numbered(lines[skipped:], function.line + skipped)
    if len(text) <= _LONGEST_SOURCE:
        return text
    shown = text[:_LONGEST_SOURCE].rpartition("\n")[0]
    return f"{shown}\n[Cut. To read on, give a line number in place of the function's name.]"

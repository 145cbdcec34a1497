"""An answer's fixes as diffs of the reporter's own files, or of the script that they pasted."""

import contextlib
import re
import textwrap
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from triage.answer import Answer, Finding, Fix
from triage.check.files import Files
from triage.check.libraries import Libraries
from triage.check.problem import Problem
from triage.check.run import problems_in
from triage.errors import TriageError
from triage.packages import CORE
from triage.redaction import redact
from triage.releases.index import open_index
from triage.rewrite import Name, Rewrite, Setting
from triage.rewrite.apply import apply
from triage.rewrite.diffs import between
from triage.rewrite.documents import kind_of
from triage.rewrite.notebooks import as_python
from triage.rewrite.project import Project
from triage.syntax import parsed
from triage.workspace import Workspace

_PASTED = "your script.py"
_LONGEST_PASTE, _LONGEST_DIFF = 20_000, 40


def with_own_lines(answer: Answer, workspace: Workspace | None, cache_dir: Path) -> Answer:
    """A fix whose rewrites find nothing to change keeps the diff that it had."""
    sources = (workspace and _files(answer, workspace)) or _pasted(answer.report.text)
    if not sources:
        return answer
    message = answer.failure.message if answer.failure else ""
    problems = problems_in(Project(sources), _libraries(answer, cache_dir)) if message else ()
    named = [item for item in problems if item.edits and re.search(rf"\b{re.escape(item.name)}\b", message)]

    def shown(finding: Finding) -> Finding:
        return replace(finding, fixes=tuple(_shown(fix, sources, named, answer) for fix in finding.fixes))

    fallbacks = tuple(tuple(map(shown, group)) for group in answer.fallbacks)
    return replace(answer, matches=tuple(map(shown, answer.matches)), fallbacks=fallbacks)


def _shown(fix: Fix, sources: Mapping[str, str], problems: list[Problem], answer: Answer) -> Fix:
    if not fix.rewrites:
        return fix
    # What `check` would do about the same name fits the code better: it sees the classes and the other keywords.
    first = fix.rewrites[0]
    subject = first.old if isinstance(first, Name) else getattr(first, "name", "")
    same = [item.finding.fixes[0] for item in problems if f".{subject}".endswith(f".{item.name}")]
    rewrites = tuple(dict.fromkeys(rewrite for item in same for rewrite in item.rewrites)) or fix.rewrites
    is_pasted = _PASTED in sources
    usable = [_in_paste(item, sources[_PASTED], answer) for item in rewrites] if is_pasted and not same else rewrites
    if None in usable:
        return fix
    diff = between(sources, apply(sources, filter(None, usable)))
    if not diff or diff.count("\n") >= _LONGEST_DIFF:
        return fix
    cost = fix.cost or next((item.cost for item in same), "")
    return replace(fix, diff=redact(diff), edits=(), cost=cost, rewrites=fix.rewrites if is_pasted else rewrites)


def _files(answer: Answer, workspace: Workspace) -> Files | None:
    """Those in the traceback or on the command line. What they import or load is read when it is needed."""
    frames = (frame for error in answer.failure.errors for frame in error.frames) if answer.failure else ()
    paths = [workspace.file_of(frame) for frame in frames]
    named = [rewrite.path for finding in answer.matches for fix in finding.fixes for rewrite in fix.rewrites]
    paths += (workspace.inside(Path(word)) for word in (*workspace.command, *named) if workspace.command)
    with contextlib.suppress(TriageError, OSError):
        found = [path for path in paths if path and kind_of(path.name) and path.is_file()]
        return Files(found, workspace.root.resolve()) if found else None
    return None


def _pasted(text: str) -> dict[str, str]:
    """The report's fenced blocks of Python, as one script."""
    blocks = (as_python(textwrap.dedent(part.partition("\n")[2])) for part in text.split("```")[1::2])
    script = "".join(f"{block.rstrip()}\n" for block in blocks if "(" in block or "import " in block if parsed(block))
    return {_PASTED: script} if 0 < len(script) <= _LONGEST_PASTE else {}


def _in_paste(rewrite: Rewrite, script: str, answer: Answer) -> Rewrite | None:
    """A paste is seldom the whole file, so a traceback's line is found by its text."""
    if rewrite.line is None or isinstance(rewrite, Setting):
        return rewrite
    frames = (frame for error in answer.failure.errors for frame in error.frames) if answer.failure else ()
    codes = {frame.code.strip() for frame in frames if frame.line == rewrite.line and frame.code}
    lines = [number for number, line in enumerate(script.split("\n"), 1) if line.strip() in codes]
    return replace(rewrite, path=_PASTED, line=lines[0], cell=None) if len(lines) == 1 else None


def _libraries(answer: Answer, cache_dir: Path) -> Libraries:
    """The reporter's releases. Where the report does not say, the newest."""
    versions: dict[str, str] = {}
    for name in CORE:
        with contextlib.suppress(TriageError):
            known, index = answer.versions.get(name), open_index(name, cache_dir)
            candidates = index.versions(index.bits_of(known.candidates)) if known and index else ()
            versions |= {name: candidates[-1] if candidates else index.newest.version} if index else {}
    return Libraries(versions, cache_dir)

"""A crash inside a listed package: the condition that raised, the release that changed it, and the upstream fix."""

import contextlib
import difflib
import re
from collections.abc import Iterator

from triage.answer import Finding
from triage.errors import TriageError
from triage.explainers.case import Case
from triage.explainers.versions import upstream_fix
from triage.explainers.versions.upstream_site import UpstreamSite, is_innermost, raising_frame, site_of
from triage.quoting import quoted
from triage.releases.changes import ReleaseChange, first_change
from triage.releases.functions import MODULE, TRY, Statement
from triage.releases.source import Library
from triage.report import Frame

_SECONDS = 10
_MOST_CONDITIONS = 3
_LONGEST_CODE = 160


def explain(case: Case) -> Iterator[Finding]:
    raising = raising_frame(case)
    if raising is None:
        return
    package, frame = raising
    hits = upstream_fix.earlier_reports(case, package, frame)
    library = Library(case.settings, _SECONDS)
    site, change, newest = None, None, None
    with contextlib.suppress(TriageError):  # The source is a help, so the answer does without it quietly.
        site = site_of(case, library, package.name, frame)
        index = library.index(package.name)
        if site and index:
            change = first_change(library, package.name, site.version, frame.module, site.statement.line)
            newest = index.newest.version
    yield from upstream_fix.findings(case, library, package.name, frame, hits, change)
    if site and change and not is_innermost(case, frame):
        # A call that moved, or came under another condition, says nothing about what failed beneath it.
        after = _successor(change, site.statement)
        change = change if after and after.code != site.statement.code else None
    if site and (change or (site.statement.raises and _when(site.statement))):
        yield _context(package.name, frame, site, change, newest)


def _context(
    package: str, frame: Frame, site: UpstreamSite, change: ReleaseChange | None, newest: str | None
) -> Finding:
    statement, when = site.statement, _when(site.statement)
    name = quoted(frame.module if site.function.name == MODULE else site.function.name)
    release = f"{package} {site.version}" + ("" if site.exact else ", a release that has the failing line")
    does = "raises this" if statement.raises else f"runs {quoted(statement.code, _LONGEST_CODE)}"
    sentences = [f"In {release}, {name} {does}{when}."]
    if change:
        dated = f" ({change.date})" if change.date else ""
        sentences.append(f"That code first changes in {change.version}{dated}: {_afterwards(change, statement)}.")
        sentences.append("Whether that fixes this crash is not known.")
    elif newest and newest != site.version.partition("+")[0]:
        sentences.append(f"That check is the same in {newest}, the newest indexed release.")
    return Finding(
        id=f"upstream:{'changed' if change else 'condition'}",
        title=f"The code that failed changed in {package} {change.version}" if change else "The check that failed",
        cause=" ".join(sentences),
        role="context",
        evidence=(f"{frame.module}, line {statement.line}, as published in {package} {site.version}",),
    )


def _when(statement: Statement) -> str:
    """Of an `elif` chain, the branches that were passed over count only for its `else`."""
    conditions = [item for item in statement.conditions if item != TRY]
    if conditions and not conditions[-1].startswith("unless "):
        conditions = [item for item in conditions if not item.startswith("unless ")]
    if statement.code.startswith("assert "):
        conditions.append(f"unless {statement.code.removeprefix('assert ')}")
    clauses = [_clause(*item.partition(" ")[::2]) for item in conditions[-_MOST_CONDITIONS:]]
    return f" when {' and '.join(clauses)}" if clauses else ""


def _clause(kind: str, code: str) -> str:
    if kind == "except":
        return f"it has caught {quoted(code, _LONGEST_CODE) if code else 'an exception'}"
    negated = re.fullmatch(r"not ([\w.]+(?:\([^()]*\))?)", code)
    holds = (kind == "if") != bool(negated)
    return f"{quoted(negated[1] if negated else code, _LONGEST_CODE)} is {'true' if holds else 'false'}"


def _successor(change: ReleaseChange, before: Statement) -> Statement | None:
    """The new statement that has the same message, or else the same code, or else much the same."""
    old = {_text(item) for item in change.before.statements if item != before}
    later = change.after.statements if change.after else []
    new = {_text(item): item for item in later if item.raises == before.raises and _text(item) not in old}
    same = [text for text, item in new.items() if (item.wording or item.code) == (before.wording or before.code)]
    close = difflib.get_close_matches(_text(before), same or list(new), n=1, cutoff=0 if same else 0.7)
    return new[close[0]] if close else None


def _afterwards(change: ReleaseChange, before: Statement) -> str:
    after = _successor(change, before)
    if after is None:
        gone = "the function is no longer in that file" if change.after is None else "it is no longer in that function"
        return f"{gone}, though it may only have moved"
    if after.conditions.count(TRY) > before.conditions.count(TRY):
        return "there it lies in a `try` block"
    does = (
        "raises"
        if after.raises
        else "runs"
        if after.code == before.code
        else f"runs {quoted(after.code, _LONGEST_CODE)}"
    )
    if _when(after) == _when(before) and (after.raises or after.code == before.code):
        return "there the blocks around it differ" if after.code == before.code else f"there it is {quoted(after.code)}"
    return f"there it {does}{_when(after) or (' without that condition' if _when(before) else '')}"


def _text(statement: Statement) -> str:
    return " ".join([*statement.conditions[-_MOST_CONDITIONS:], statement.code])

"""Earlier reports of a crash in the raising package's own tracker, and the release that holds their fix."""

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING

from packaging.version import Version

from triage.answer import Finding, Fix
from triage.errors import TriageError
from triage.explainers.case import Case
from triage.packages import Package
from triage.quoting import quoted
from triage.releases.changes import ReleaseChange
from triage.releases.patches import first_holding
from triage.releases.source import Library
from triage.report import Frame

if TYPE_CHECKING:
    from triage.tracker.live import Hit
    from triage.tracker.related import Related


def earlier_reports(case: Case, package: Package, frame: Frame) -> list["Hit"]:
    if not (case.settings.search_upstream and package.repository) or case.settings.offline:
        return []
    from triage.tracker.live import search

    return search(case.failure, frame.function, package.repository, case.settings, case.matcher.embed, case.issue)


def findings(
    case: Case, library: Library, package: str, frame: Frame, hits: list["Hit"], change: ReleaseChange | None
) -> Iterator[Finding]:
    """A cause needs the same crash, a linked fix, and a release that the reporter's is seen to be behind."""
    for hit in hits:
        if hit.related.same and (release := _release_with_fix(case, library, package, frame, hit)):
            yield _fixed(case, library, package, hit.related, release, f"{package} {release} is the first to hold it")
            return
    for related in case.related if change and not hits else ():
        row = library.listed(package)
        if change and related.same and related.fix_url and related.repository.lower() == (row.repository or "").lower():
            proof = f"the line that failed first changes in {package} {change.version}"
            yield _fixed(case, library, package, related, change.version, proof)
            return
    linked = {item.url for item in case.related}
    if hits and hits[0].related.url not in linked:
        yield _reported(hits[0].related)


def _release_with_fix(case: Case, library: Library, package: str, frame: Frame, hit: "Hit") -> str | None:
    known = case.versions.get(package)
    with contextlib.suppress(TriageError):
        index = library.index(package)
        if index and hit.closed and known and known.candidates and index.bit(known.candidates[-1]):
            release = first_holding(library, index, known.candidates[-1], hit.patches, hit.closed, frame.module)
            return release.version if release else None
    return None


def _fixed(case: Case, library: Library, package: str, related: "Related", release: str, proof: str) -> Finding:
    index, python = library.index(package), case.report.python
    needs = index.listed(index.bit(release))[0].python if index else ""
    too_old = index and python and not index.running_on(python) & index.bit(release)
    known = case.versions.get(package)
    yours = f" You have {known.candidates[0]}." if known and len(known.candidates) == 1 else ""
    return Finding(
        id=f"upstream:{related.repository}#{related.issue.number}",
        title=f"A bug in {package}, fixed in {release}",
        cause=f"The same crash was reported as {_named(related)}. {_closer(related)} closed it, and {proof}.{yours}",
        fixes=(
            Fix(
                f"Upgrade {package} to {release} or later",
                requirements=(f"{package}>={Version(release)}",),
                cost=f"It needs Python {quoted(needs)}." if too_old else "",
            ),
        ),
        evidence=("The published source was compared; nothing was run.",),
        sources=tuple(filter(None, (related.url, related.fix_url))),
    )


def _reported(related: "Related") -> Finding:
    issue = related.issue
    ending = f"{_closer(related)} closed it." if related.fix_url else f"It is {issue.state}."
    reply = f" A maintainer replied: {quoted(issue.reply)}" if issue.reply and related.same else ""
    return Finding(
        id="upstream:reported",
        title="The same crash was reported upstream" if related.same else "A similar crash was reported upstream",
        cause=f"{_named(related)}. {ending}{reply}",
        role="context",
        sources=tuple(filter(None, (related.url, related.fix_url or related.reply_url))),
    )


def _named(related: "Related") -> str:
    return f"`{related.repository}#{related.issue.number}`, {quoted(related.issue.title, 100)}"


def _closer(related: "Related") -> str:
    issue = related.issue
    return f"Pull request `#{issue.fixed_by}`" if issue.fixed_by else f"Commit {quoted((issue.commit or '')[:10])}"

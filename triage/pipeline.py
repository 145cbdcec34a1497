"""Report, explainers, verification, the model. Every surface calls `Pipeline.explain` and holds no diagnosis logic."""

import contextlib
import logging
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Literal

from triage import logs
from triage.answer import Answer, Finding
from triage.errors import TriageError
from triage.explainers import LAST_RESORTS, findings_for
from triage.explainers.case import Case
from triage.explainers.entries.matcher import Matcher
from triage.explainers.entries.pasted import known_wordings
from triage.kb.load import KnowledgeBase, content_hash, entry_folders
from triage.releases import Versions, versions_of
from triage.releases.newer import fetch_newer
from triage.releases.store import Damaged
from triage.report import Error, Report
from triage.report.root_cause.bare_lines import (
    bare_lines,
    other_readings,
    retold_readings,
    with_error,
    without_its_title,
)
from triage.settings import Settings
from triage.verify.observer import SILENT, Observer
from triage.verify.plan import Plan
from triage.verify.reporter import scoped
from triage.verify.result import Result
from triage.workspace import Workspace

if TYPE_CHECKING:
    from triage.llm.model import Model
    from triage.tracker.search import TrackerSearch

Run = Callable[[Sequence[Plan]], Iterable[Result]]


class Pipeline:
    """Keep one for many reports: the first diagnosis loads the model and the index. Threads may share it."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.kb = KnowledgeBase(settings.kb)
        if settings.log_level:
            logs.to_stderr(settings.log_level)

    @cached_property
    def matcher(self) -> Matcher:
        return Matcher(self.kb, self.settings)

    @cached_property
    def trackers(self) -> "TrackerSearch":
        from triage.tracker.search import TrackerSearch

        return TrackerSearch(self.settings, self.matcher.embed)

    @cached_property
    def model(self) -> "Model":
        from triage.llm.model import Model

        return Model(self.settings)

    def explain(
        self,
        report: Report,
        source: str,
        *,
        issue: str | None = None,
        workspace: Workspace | None = None,
        observer: Observer = SILENT,
        run: Run | None = None,
        narrow: Callable[[Answer], Answer] | None = None,
        model: Literal["private", "public", "off"] = "private",
        deadline: float = float("inf"),
    ) -> Answer:
        """Diagnose, verify, and ask the model if one is set.

        `issue` is the report's own, as `owner/repo#123`, and is never linked. `run` takes the place of the configured
        runner. `narrow` sees the diagnosis before anything is run. `model` says who will read what the model writes;
        it is not asked after `deadline`, a `time.time()`.
        """
        answer = self.diagnose(report, source, issue, workspace)
        answer = self.verify(narrow(answer) if narrow else answer, observer, run)
        return answer if model == "off" or time.time() > deadline else self.assist(answer, model == "public", workspace)

    def diagnose(
        self, report: Report, source: str, issue: str | None = None, workspace: Workspace | None = None
    ) -> Answer:
        """The answer as far as reading can take it."""
        stated = {**report.stated, **(workspace.packages if workspace else {})}
        unindexed = fetch_newer(report.failure, stated, self.settings) if report.failure else []
        answer = self._diagnose(report, source, issue, workspace)
        if not answer.matches:
            answers = (self._diagnose(other, source, issue, workspace) for other in self._second_readings(report))
            answer = next((other for other in answers if other.matches), answer)
        answer = self._with_last_resorts(replace(answer, notes=(*answer.notes, *unindexed)), workspace)
        answer = self._with_own_lines(answer, workspace)
        ids = [match.id for match in answer.matches]
        logs.event("diagnosed", source=source, verdict=answer.verdict, fingerprint=answer.fingerprint, entries=ids)
        return answer

    def verify(self, answer: Answer, observer: Observer = SILENT, run: Run | None = None) -> Answer:
        """Run the best findings' plans, and the next ones' for as long as the results refute them."""
        while answer.plans and (run or self.settings.verify):
            observer.checking([match.title for match in answer.matches])
            tried = {match.id for match in answer.matches}
            answer = with_results(answer, run(answer.plans) if run else self.run_plans(answer.plans, observer))
            if any(match.id in tried for match in answer.matches):
                break
        return answer

    def run_plans(self, plans: Sequence[Plan], observer: Observer = SILENT) -> list[Result]:
        from triage.verify.runner import run_plans

        return list(run_plans(plans, self.kb, self.settings, observer))

    def assist(self, answer: Answer, public: bool = False, workspace: Workspace | None = None) -> Answer:
        """What a model can add, if one is set. It waits `llm_timeout` at most."""
        if not self.settings.llm or (public and answer.failure is None):
            return answer
        from triage.llm.assisted import assisted

        may_explain = not public if self.settings.guess is None else self.settings.guess
        return assisted(answer, self.case(answer.report, workspace), self.model, may_explain)

    def case(self, report: Report, workspace: Workspace | None = None) -> Case:
        try:
            versions = dict(versions_of(report, self.settings.cache_dir))
        except Damaged as error:
            versions = {name: Versions(version) for name, version in report.stated.items()}
            report = replace(report, notes=(*report.notes, f"The line numbers were not dated: {error}"))
        if workspace:
            versions |= {name: Versions(version, installed=True) for name, version in workspace.packages.items()}
        return Case(report, versions, self.settings, lambda: self.matcher, workspace)

    def _with_last_resorts(self, answer: Answer, workspace: Workspace | None) -> Answer:
        """They use the network, so an answer that was asked for quickly and has been found never waits for them."""
        unhurried = self.settings.verify or self.settings.search_upstream
        if answer.failure is None or any(not (match.general and unhurried) for match in answer.matches):
            return answer
        case = Case(answer.report, answer.versions, self.settings, lambda: self.matcher, workspace)
        found = findings_for(replace(case, issue=answer.issue, related=answer.related), LAST_RESORTS)
        ranked = [group for group in (*found.ranked, answer.matches, *answer.fallbacks) if group]
        answer = replace(answer, context=(*answer.context, *found.context), notes=(*answer.notes, *found.notes))
        return replace(answer, matches=ranked[0], fallbacks=tuple(ranked[1:])) if ranked else answer

    def _with_own_lines(self, answer: Answer, workspace: Workspace | None) -> Answer:
        own = (frame for frame in answer.failure.frames if frame.package is None) if answer.failure else ()
        has_files = workspace and (workspace.command or any(map(workspace.file_of, own)))
        has_paste = any("Traceback" not in part and "(" in part for part in answer.report.text.split("```")[1::2])
        if not ((has_files or has_paste) and any(fix.rewrites for match in answer.matches for fix in match.fixes)):
            return answer
        try:
            from triage.check.own_lines import with_own_lines

            return with_own_lines(answer, workspace, self.settings.cache_dir)
        except Exception as error:  # The answer stands without it.
            logs.event("fault", logging.ERROR, error, explainer="own_lines")
            return answer

    def _second_readings(self, report: Report) -> Iterator[Report]:
        yield from other_readings(report)
        yield from retold_readings(report)
        if lines := list(dict.fromkeys(bare_lines(report))):
            yield from (with_error(report, Error("", line)) for line in known_wordings(lines, self.matcher))
        yield from without_its_title(report)

    def _diagnose(self, report: Report, source: str, issue: str | None, workspace: Workspace | None) -> Answer:
        case = self.case(report, workspace)
        found = findings_for(case)
        answer = Answer(
            source,
            report,
            case.versions,
            matches=found.ranked[0] if found.ranked else (),
            fallbacks=found.ranked[1:],
            context=found.context,
            notes=(*case.report.notes, *found.notes),
            issue=issue,
        )
        if report.failure is None:
            return answer
        related, unsearched = self.trackers.related(report.failure, issue) if self.settings.trackers else ([], [])
        notes = (*answer.notes, *self.matcher.problems, *unsearched)
        with contextlib.suppress(TriageError):  # The explainer that met the same error has left a note.
            answer = replace(answer, api=case.api)
        return replace(answer, considered=tuple(case.candidates), notes=notes, related=tuple(related))


def with_results(answer: Answer, results: Iterable[Result]) -> Answer:
    """A result never promotes a finding. One whose repro passes on the reporter's own versions gives way."""
    by_entry = {result.entry: result for result in results}
    matches: list[Finding] = []
    notes = list(answer.notes)
    for match in answer.matches:
        result = by_entry.get(match.id)
        if result and match.plan and match.plan.refuted_by(result):
            notes.append(f"`{match.id}` looked likely, but its repro does not fail on the reported versions.")
        else:
            matches.append(scoped(match.with_result(result), answer.versions) if result else match)
    if not matches and answer.fallbacks:
        return replace(answer, matches=answer.fallbacks[0], fallbacks=answer.fallbacks[1:], notes=tuple(notes))
    return replace(answer, matches=tuple(matches), notes=tuple(notes))


def shared_pipeline(settings: Settings) -> Pipeline:
    """One per process for the same settings, until a team's entries change on disk."""
    contents = []
    for folder in (folder for root in settings.kb for folder in entry_folders(root)):
        with contextlib.suppress(TriageError):
            contents.append((folder, content_hash(folder)))
    return _pipeline(settings, tuple(contents))


@lru_cache(maxsize=2)
def _pipeline(settings: Settings, _contents: object) -> Pipeline:
    return Pipeline(settings)

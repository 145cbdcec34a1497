"""Report, releases, match, verify, answer. The surfaces call this and hold no diagnosis logic."""

import contextlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from triage import logs
from triage.answer.api import api_match
from triage.answer.model import Answer, Match
from triage.errors import TriageError
from triage.kb.load import KnowledgeBase, content_hash, entry_folders
from triage.kb.passes import Pass, current_passes
from triage.kb.schema import Entry, Repro
from triage.match.advice import advise
from triage.match.conditions import Facts, facts_of
from triage.match.evidence import Candidate
from triage.match.matcher import Matcher
from triage.match.pasted import known_wordings
from triage.match.verdict import leaders
from triage.releases import Versions, versions_of
from triage.releases.api import api_of
from triage.report import Report
from triage.report.loose import loose_lines, other_readings, with_message
from triage.settings import Settings
from triage.verify.observer import SILENT, Observer
from triage.verify.plan import plan_for
from triage.verify.result import Result

if TYPE_CHECKING:
    from triage.llm.model import Model
    from triage.match.tracker.search import History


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
    def history(self) -> "History":
        from triage.match.tracker.search import History

        return History(self.settings, self.matcher.embed)

    @cached_property
    def model(self) -> "Model":
        from triage.llm.model import Model

        return Model(self.settings)

    def diagnose(self, report: Report, source: str, issue: str | None = None) -> Answer:
        """The answer as far as reading can take it. `issue` is the report's own, as `owner/repo#123`: never linked."""
        answer = self._diagnose(report, source, issue)
        if not answer.matches:
            answers = (self._diagnose(reading, source, issue) for reading in self._second_readings(report))
            answer = next((other for other in answers if other.matches), answer)
        ids = [match.id for match in answer.matches]
        logs.event("diagnosed", source=source, verdict=answer.verdict, fingerprint=answer.fingerprint, entries=ids)
        return answer

    def _second_readings(self, report: Report) -> Iterator[Report]:
        yield from other_readings(report)
        if lines := list(loose_lines(report)):
            yield from (with_message(report, line) for line in known_wordings(lines, self.matcher))

    def _diagnose(self, report: Report, source: str, issue: str | None) -> Answer:
        versions = versions_of(report, self.settings.cache_dir)
        if report.failure is None:
            return Answer(source, report, versions, notes=report.notes, issue=issue)
        facts = facts_of(report, {name: found.candidates for name, found in versions.items()})
        considered = self.matcher.candidates(report.failure, facts)
        matches = tuple(self._match(candidate, facts) for candidate in leaders(considered))
        related, unsearched = self.history.related(report.failure, issue) if self.settings.trackers else ([], [])
        notes = (*report.notes, *self.matcher.notes, *unsearched)
        api = api_of(report, versions, self.settings.cache_dir)
        if api and api.explains and not matches and api.id not in self.settings.muted:
            matches = (api_match(api, versions.get(api.package, Versions()), self.settings),)
        return Answer(source, report, versions, matches, tuple(considered), notes, issue, tuple(related), api=api)

    def verify(self, answer: Answer, observer: Observer = SILENT) -> Answer:
        if not (self.settings.verify and answer.plans):
            return answer
        from triage.verify.runner import run_plans

        return with_results(answer, run_plans(answer.plans, self.kb, self.settings, observer))

    def assist(self, answer: Answer, public: bool = False) -> Answer:
        """The last step, after `verify`: what a model can add, if one is set. It waits `llm_timeout` at most."""
        if not (self.settings.llm and answer.failure):
            return answer
        from triage.answer.assisted import assisted

        return assisted(
            answer, self.model, may_guess=not public if self.settings.guess is None else self.settings.guess
        )

    def _match(self, candidate: Candidate, facts: Facts) -> Match:
        advice = advise(candidate, facts)
        plan = plan_for(candidate.entry, advice, facts.versions, self.settings.device)
        return Match(candidate, advice, plan, self._last_pass(candidate.entry, advice.repro))

    def _last_pass(self, entry: Entry, repro: Repro | None) -> Pass | None:
        with contextlib.suppress(TriageError):  # A damaged record is for lint to report; the answer stands without it.
            if repro and entry.id in self.kb.folders:
                return current_passes(self.kb.folders[entry.id], entry).get(repro.script)
        return None


def with_results(answer: Answer, results: Iterable[Result]) -> Answer:
    """A result never promotes a match. It demotes one only if the repro passes on the reporter's own versions."""
    by_entry = {result.entry: result for result in results}
    matches, notes = [], list(answer.notes)
    for match in answer.matches:
        result = by_entry.get(match.id)
        if result and result.refutes and _exactly_known(result.versions, answer):
            notes.append(f"`{match.id}` looked likely, but its repro does not fail on the reported versions.")
        else:
            matches.append(replace(match, result=result))
    return replace(answer, matches=tuple(matches), notes=tuple(notes))


def _exactly_known(packages: Iterable[str], answer: Answer) -> bool:
    """Where line numbers fit several releases only one was run, and the reporter may be on another."""
    return all(len(answer.versions[name].candidates) <= 1 for name in {*packages} & {*answer.versions} - {"torch"})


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

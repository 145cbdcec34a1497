"""What every explainer is given. Anything costly is worked out when it is first asked for, and only once."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from triage.kb.conditions import Facts, facts_of
from triage.kb.evidence import Candidate
from triage.releases import Versions
from triage.releases.api import Api, api_of
from triage.releases.installed import Installed
from triage.report import Failure, Report
from triage.settings import Settings
from triage.workspace import Workspace

if TYPE_CHECKING:
    from triage.explainers.entries.matcher import Matcher
    from triage.tracker.related import Related


@dataclass(frozen=True)
class Case:
    report: Report
    versions: Mapping[str, Versions]
    settings: Settings
    load_matcher: Callable[[], "Matcher"]
    workspace: Workspace | None = None
    """None for a stranger's report, whose paths are never opened."""
    issue: str | None = None
    """The report's own, as `owner/repo#123`. This and `related` are set only for the last resorts."""
    related: tuple["Related", ...] = ()

    @property
    def failure(self) -> Failure:
        """Only for the explainers of a crash."""
        assert self.report.failure
        return self.report.failure

    @property
    def matcher(self) -> "Matcher":
        return self.load_matcher()

    @cached_property
    def facts(self) -> Facts:
        releases = {name: found.candidates for name, found in self.versions.items()}
        facts = facts_of(self.report, releases, self.settings.cache_dir)
        if not (self.workspace and self.workspace.observed):
            return facts
        from triage.workspace.statements import statements

        return replace(facts, observed=statements(self.workspace, self.report.failure))

    @cached_property
    def candidates(self) -> list[Candidate]:
        """Every entry proposed for the failure, weighed, best first."""
        return self.matcher.candidates(self.report.failure, self.facts) if self.report.failure else []

    @cached_property
    def api(self) -> Api | None:
        """The history of the name that the failure could not find."""
        return api_of(self.report, self.versions, self.settings.cache_dir, self.own_source)

    @cached_property
    def own_source(self) -> str:
        """The user's file that has the failing line, if it can be read."""
        frame = self.report.failure.own_frame if self.report.failure else None
        return (self.workspace.source_of(frame) if self.workspace and frame else None) or ""

    @cached_property
    def installed(self) -> Installed:
        return Installed.of(self.report, self.versions, self.settings.cache_dir)

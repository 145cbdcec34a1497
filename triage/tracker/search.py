"""Finding a report's crash among the indexed issues of some trackers."""

import threading
from collections.abc import Iterator
from pathlib import Path

import faiss

from triage.embedding import Embed, Vectors
from triage.errors import TriageError
from triage.report import Failure
from triage.settings import Settings
from triage.tracker import store
from triage.tracker.related import CrashSummary, Related
from triage.tracker.similarity import THRESHOLD, crash_of, merit, related_to, text_of

_PROPOSALS = 40
_MOST_NAMESAKES = 300
_MOST_CLOSE = 3


class TrackerSearch:
    """Keep one for many reports. It notices when an index is replaced, and threads may share it."""

    def __init__(self, settings: Settings, embed: Embed | None) -> None:
        self.settings, self.embed = settings, embed
        self._open: dict[str, _Index] = {}
        self._turn = threading.Lock()

    def related(self, failure: Failure, issue: str | None = None) -> tuple[list[Related], list[str]]:
        """The same crash, or else up to three close ones; and a note for each tracker that could not be searched."""
        ranked, notes = self.ranked(failure, issue)
        return shown(ranked, THRESHOLD), notes

    def ranked(self, failure: Failure, issue: str | None = None) -> tuple[list[Related], list[str]]:
        """Every issue that was proposed, best first, except `issue`, which is given as `owner/repo#123`."""
        crash = crash_of(failure)
        vector = self.embed([text_of(failure)]) if self.embed else None
        found: list[Related] = []
        notes = []
        for repository in dict.fromkeys(name.lower() for name in self.settings.trackers):
            try:
                with self._turn, store.noticing_damage():
                    found += self._index(repository).compare(crash, vector)
            except store.Unusable as problem:
                notes.append(f"The index of `{repository}` {problem}; run `triage index tracker {repository}`.")
            except TriageError as error:
                notes.append(f"`{repository}` was not searched: {error}.")
        others = [item for item in found if f"{item.repository}#{item.issue.number}".lower() != (issue or "").lower()]
        return sorted(others, key=merit, reverse=True), notes

    def _index(self, repository: str) -> "_Index":
        path = store.path_of(repository, self.settings)
        try:
            status = path.stat()
        except OSError:
            raise store.Unusable("has not been built") from None
        stamp = (status.st_ino, status.st_mtime_ns, status.st_size)
        if repository in self._open and self._open[repository].stamp != stamp:
            self._open.pop(repository).database.close()
        if repository not in self._open:
            self._open[repository] = _Index(path, stamp, self.settings.embedding_model)
        return self._open[repository]


def shown(ranked: list[Related], threshold: float) -> list[Related]:
    passing = [item for item in ranked if item.score >= threshold]
    return passing[: 1 if passing and passing[0].same else _MOST_CLOSE]


class _Index:
    def __init__(self, path: Path, stamp: object, model: str) -> None:
        self.stamp = stamp
        self.database = store.open_published(path)
        try:
            self.about = store.read_about(self.database, model)
            self.vectors = store.read_vectors(self.database)
        except BaseException:
            self.database.close()
            raise

    def compare(self, crash: CrashSummary, vector: Vectors | None) -> Iterator[Related]:
        for number, similarity in self._proposed(crash, vector).items():
            issue = store.read_issue(self.database, number)
            if issue is None:
                raise store.Unusable("is damaged")
            yield related_to(crash, issue, similarity, self.about.repository, self.about.site)

    def _proposed(self, crash: CrashSummary, vector: Vectors | None) -> dict[int, float]:
        """The nearest vectors, and the issues with this fingerprint, which can be found without a model."""
        query = "SELECT number FROM issues WHERE fingerprint = ? ORDER BY number LIMIT ?"
        namesakes = [number for (number,) in self.database.execute(query, (crash.fingerprint, _MOST_NAMESAKES))]
        proposed = dict.fromkeys(namesakes, 1.0)
        if vector is not None and self.vectors is not None:
            faiss.omp_set_num_threads(1)  # One query takes longer to share out than to answer.
            [similarities], [numbers] = self.vectors.search(vector, _PROPOSALS)
            nearest = zip(numbers.tolist(), similarities.tolist(), strict=True)
            proposed = {number: max(similarity, 0.0) for number, similarity in nearest if number >= 0} | proposed
        return proposed

"""A knowledge base made ready for matching. Build one and keep it: the first diagnosis pays for the loading."""

from functools import cached_property
from itertools import zip_longest

from triage.embedding import Embed, ModelUnavailable, embedder
from triage.explainers.entries.index import current_index
from triage.explainers.entries.ranking import rank
from triage.explainers.entries.retrieve import Dense, Exact, Lexical, nearest_entries
from triage.explainers.entries.similarity import Thresholds, differs_only_in_numbers, has_other_subject, most_similar
from triage.kb.conditions import Facts, gist, wording
from triage.kb.evidence import Candidate, has_wording, weigh
from triage.kb.load import KnowledgeBase
from triage.redaction import redact
from triage.report import Failure
from triage.settings import Settings

_PROPOSALS = 3


class Matcher:
    def __init__(self, kb: KnowledgeBase, settings: Settings) -> None:
        self.kb = kb
        self._settings = settings
        self.problems: list[str] = []
        """Those met so far. The model is loaded only when it is needed."""
        indexed, self.broken = current_index(kb, settings, lambda: self.embed)
        self.problems.extend(f"Skipped a broken entry: {redact(problem)}" for problem in self.broken)
        self._indexed = {entry_id: item for entry_id, item in indexed.items() if entry_id not in settings.muted}
        cards = [card for card, _ in self._indexed.values()]
        self.lexical = Lexical(cards)
        self.exact = Exact(cards)

    @cached_property
    def embed(self) -> Embed | None:
        try:
            return embedder(self._settings)
        except ModelUnavailable as error:
            self.problems.insert(0, f"Matched by words alone: {error}.")
            return None

    @cached_property
    def dense(self) -> Dense | None:
        return Dense(self._indexed, self.embed) if self.embed and self._indexed else None

    @property
    def notes(self) -> list[str]:
        """Every problem, once the model has been loaded too."""
        _ = self.dense
        return self.problems

    def candidates(self, failure: Failure, facts: Facts) -> list[Candidate]:
        """Every entry proposed for the failure, weighed, best first."""
        by_words = self.lexical.nearest(wording(failure), _PROPOSALS)
        by_signs = list(self.exact.matching(facts))
        plainly = [weigh(self.kb.entry(name), facts) for name in dict.fromkeys([*by_signs, *by_words])]
        fitting, query = sum(item.fits for item in plainly), gist(failure)
        texts = (text for card, _ in self._indexed.values() for text in card.texts)
        # Similarity only breaks ties, and stands in for a missing sign.
        if fitting == 1 or (not fitting and has_other_subject(query, texts)):
            return rank(plainly)
        neighbors = self.dense.neighbors(query) if self.dense else []
        similar = nearest_entries(neighbors, _PROPOSALS)
        proposed = dict.fromkeys([*by_signs, *similar, *by_words])
        weighed = {name: weigh(self.kb.entry(name), facts, similar.get(name, 0.0)) for name in proposed}
        # Where a sign lists the wording, the signs decide.
        listed = any(item.fits or has_wording(item.entry, facts) for item in weighed.values())
        listed = listed or differs_only_in_numbers(query, neighbors)
        if not listed and (alike := most_similar(query, neighbors, facts, self.kb, Thresholds())):
            weighed[alike.entry.id] = alike
        return rank(weighed.values())

    def search(self, query: str, count: int) -> list[str]:
        """Entry ids for free text, taken in turn from BM25 and from the embeddings."""
        rankings = zip_longest(
            self.lexical.nearest(query, count), self.dense.nearest(query, count) if self.dense else ()
        )
        return list(dict.fromkeys(entry_id for pair in rankings for entry_id in pair if entry_id))[:count]

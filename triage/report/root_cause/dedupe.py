"""One crash often appears several times: by each rank, by a logger, and by the reporter in a title. This joins them."""

from dataclasses import replace

from triage.report.fingerprint import gist
from triage.report.model import Error
from triage.report.parse.wrappers import is_secondary, is_wrapper
from triage.report.root_cause.candidates import TERMINATIONS, Occurrence, Priority

_MOST_OCCURRENCES = 100
_MOST_TERMINATION_LINES = 4
_COMPARED_WORDS = 6
_MENTIONS = (Priority.PRINTED, Priority.QUOTED, Priority.UNTYPED, Priority.UNCERTAIN)


def dedupe(occurrences: list[Occurrence]) -> list[Occurrence]:
    """One occurrence of each distinct error, in the order they first appear."""
    copies: dict[tuple[str, str], list[Occurrence]] = {}
    for occurrence in sorted(occurrences, key=_first_seen):
        if occurrence.start.number == 0 and any(_is_cut_from(other.error, occurrence.error) for other in occurrences):
            continue
        copies.setdefault((occurrence.error.type, gist(occurrence.error)), []).append(occurrence)
    distinct = sorted(map(_best_copy, copies.values()), key=lambda occurrence: occurrence.priority)[:_MOST_OCCURRENCES]
    return sorted(_absorb_mentions(_complete_cut(distinct)), key=_first_seen)


def _first_seen(occurrence: Occurrence) -> int:
    return occurrence.first_seen


def _is_cut_from(whole: Error, error: Error) -> bool:
    """A traceback pasted as the title ends where the title's length limit cut it, often in mid-word."""
    rest = whole.message.removeprefix(error.message)
    is_alike = whole.type == error.type and 0 < len(error.frames) <= len(whole.frames)
    return is_alike and rest != whole.message and rest[:1].isalpha()


def _best_copy(copies: list[Occurrence]) -> Occurrence:
    def sort_key(copy: Occurrence) -> tuple[int, ...]:
        return copy.priority, not copy.whole, -len(copy.chain), -len(copy.error.frames), -len(copy.error.message)

    best = min(copies, key=sort_key)
    error = best.error
    if best.priority in TERMINATIONS:
        said = dict.fromkeys(copy.error.message for copy in copies if copy.priority == best.priority)
        error = replace(error, message="\n".join(list(said)[:_MOST_TERMINATION_LINES]))
    elif not error.frames:
        # A title often repeats only the first line of a message.
        error = max((copy.error for copy in copies), key=lambda other: (len(other.frames), other.message.count("\n")))
    ranks = sorted({rank for copy in copies for rank in copy.ranks})
    first_seen = next(copy.first_seen for copy in copies if copy.priority != Priority.HANDLED or copy is best)
    origins = frozenset(origin for copy in copies for origin in copy.origins)
    return replace(best, error=error, ranks=tuple(ranks), origins=origins, first_seen=first_seen)


def _covers(occurrence: Occurrence, mention: Error) -> bool:
    """Whether a mention is one of this occurrence's errors, shortened or with the reporter's words added."""
    start = " ".join(gist(mention).split()[:_COMPARED_WORDS])
    alike = (
        error
        for error in (occurrence.error, *occurrence.chain[:20])
        if error.type == mention.type or not (error.type and mention.type)
    )
    return any(start in gist(error) if start else error.type == mention.type for error in alike)


def _absorb_mentions(occurrences: list[Occurrence]) -> list[Occurrence]:
    """Drop frameless mentions of an error that appears in full elsewhere. The title's error counts as the first."""

    def sort_key(occurrence: Occurrence) -> tuple[int, ...]:
        return not occurrence.error.frames, occurrence.priority, -len(occurrence.error.message)

    kept: list[Occurrence] = []
    for occurrence in sorted(occurrences, key=sort_key):
        is_mention = not (occurrence.error.frames or occurrence.chain or occurrence.priority in TERMINATIONS)
        indexes = (index for index, other in enumerate(kept) if _covers(other, occurrence.error))
        index = next(indexes, None) if is_mention else None
        if index is None:
            kept.append(occurrence)
        elif occurrence.is_title and occurrence.error.message:
            covering = kept[index]
            priority = (
                Priority.TRACED if covering.priority in (Priority.LOGGED, Priority.HANDLED) else covering.priority
            )
            error = replace(covering.error, type=covering.error.type or occurrence.error.type)
            kept[index] = replace(covering, error=error, priority=priority, first_seen=0)
    return kept


def _complete_cut(occurrences: list[Occurrence]) -> list[Occurrence]:
    """Give a traceback whose end is cut off the message that the reporter quoted elsewhere."""
    cuts = [
        occurrence for occurrence in occurrences if occurrence.unfinished and occurrence.priority != Priority.WRAPPER
    ]
    cut = max(
        cuts, key=lambda occurrence: len(occurrence.unfinished.frames if occurrence.unfinished else ()), default=None
    )
    if not (cut and cut.unfinished):
        return occurrences
    unfinished = cut.unfinished
    complete = [occurrence for occurrence in occurrences if occurrence.error.frames and occurrence.error.message]
    quotes = [
        occurrence
        for occurrence in occurrences
        if occurrence.priority in _MENTIONS
        and (not unfinished.type or occurrence.error.type in ("", unfinished.type))
        and (cut.priority == Priority.CUT or occurrence.priority != Priority.UNCERTAIN)
        and not any(_covers(other, occurrence.error) for other in complete)
    ]
    if not quotes:
        return occurrences
    quote = min(quotes, key=lambda occurrence: (occurrence.priority, -len(occurrence.error.message)))
    error = Error(quote.error.type or unfinished.type, quote.error.message, unfinished.frames)
    chain = tuple(other for other in (*quote.chain, cut.error, *cut.chain) if other != unfinished)
    is_doubtful = is_wrapper(error) or is_secondary(error)
    introduces_it = quote.priority in (Priority.PRINTED, Priority.QUOTED) and quote.first_seen < cut.first_seen
    priority = cut.priority if is_doubtful else min(Priority.TRACED if introduces_it else quote.priority, cut.priority)
    first_seen = min(cut.first_seen, quote.first_seen)
    completed = replace(cut, error=error, priority=priority, chain=chain, first_seen=first_seen, unfinished=None)
    return [completed if occurrence is cut else occurrence for occurrence in occurrences if occurrence is not quote]

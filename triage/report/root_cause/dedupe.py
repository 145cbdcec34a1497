"""One crash is often told several times: by each rank, by a logger, and by the reporter in a title. This joins them."""

from dataclasses import replace

from triage.report.fingerprint import gist
from triage.report.model import Error
from triage.report.parse.wrappers import is_victim, is_wrapper
from triage.report.root_cause.candidates import DEATHS, Claim, Suspect

_MOST_SUSPECTS = 100
_MOST_DEATH_LINES = 4
_TELLING_WORDS = 6
_MENTIONS = (Claim.PRINTED, Claim.QUOTED, Claim.UNTYPED, Claim.HEARSAY)


def dedupe(suspects: list[Suspect]) -> list[Suspect]:
    """One suspect for each distinct error, in the order they are first told."""
    copies: dict[tuple[str, str], list[Suspect]] = {}
    for suspect in sorted(suspects, key=_told_at):
        if suspect.start.number == 0 and any(_is_cut_from(other.error, suspect.error) for other in suspects):
            continue
        copies.setdefault((suspect.error.type, gist(suspect.error)), []).append(suspect)
    distinct = sorted(map(_best_copy, copies.values()), key=lambda suspect: suspect.claim)[:_MOST_SUSPECTS]
    return sorted(_absorb_mentions(_complete_cut(distinct)), key=_told_at)


def _told_at(suspect: Suspect) -> int:
    return suspect.told_at


def _is_cut_from(whole: Error, error: Error) -> bool:
    """A traceback pasted as the title ends where the title's length limit cut it, often in mid-word."""
    rest = whole.message.removeprefix(error.message)
    is_alike = whole.type == error.type and 0 < len(error.frames) <= len(whole.frames)
    return is_alike and rest != whole.message and rest[:1].isalpha()


def _best_copy(copies: list[Suspect]) -> Suspect:
    def flaws(copy: Suspect) -> tuple[int, ...]:
        return copy.claim, not copy.whole, -len(copy.chain), -len(copy.error.frames), -len(copy.error.message)

    best = min(copies, key=flaws)
    error = best.error
    if best.claim in DEATHS:
        said = dict.fromkeys(copy.error.message for copy in copies if copy.claim == best.claim)
        error = replace(error, message="\n".join(list(said)[:_MOST_DEATH_LINES]))
    elif not error.frames:
        # A title often repeats only the first line of a message.
        error = max((copy.error for copy in copies), key=lambda other: (len(other.frames), other.message.count("\n")))
    ranks = sorted({rank for copy in copies for rank in copy.ranks})
    told_at = next(copy.told_at for copy in copies if copy.claim != Claim.HANDLED or copy is best)
    origins = frozenset(origin for copy in copies for origin in copy.origins)
    return replace(best, error=error, ranks=tuple(ranks), origins=origins, told_at=told_at)


def _tells(suspect: Suspect, mention: Error) -> bool:
    """Whether a mention is one of this suspect's errors, shortened or with the reporter's words added."""
    start = " ".join(gist(mention).split()[:_TELLING_WORDS])
    alike = (
        error
        for error in (suspect.error, *suspect.chain[:20])
        if error.type == mention.type or not (error.type and mention.type)
    )
    return any(start in gist(error) if start else error.type == mention.type for error in alike)


def _absorb_mentions(suspects: list[Suspect]) -> list[Suspect]:
    """Drop frameless mentions of an error that is told better elsewhere. The title's error counts as told first."""

    def flaws(suspect: Suspect) -> tuple[int, ...]:
        return not suspect.error.frames, suspect.claim, -len(suspect.error.message)

    kept: list[Suspect] = []
    for suspect in sorted(suspects, key=flaws):
        is_mention = not (suspect.error.frames or suspect.chain or suspect.claim in DEATHS)
        tellers = (index for index, other in enumerate(kept) if _tells(other, suspect.error))
        index = next(tellers, None) if is_mention else None
        if index is None:
            kept.append(suspect)
        elif suspect.is_title and suspect.error.message:
            teller = kept[index]
            claim = Claim.TRACED if teller.claim in (Claim.LOGGED, Claim.HANDLED) else teller.claim
            error = replace(teller.error, type=teller.error.type or suspect.error.type)
            kept[index] = replace(teller, error=error, claim=claim, told_at=0)
    return kept


def _complete_cut(suspects: list[Suspect]) -> list[Suspect]:
    """Give a traceback whose end is cut off the message that the reporter quoted elsewhere."""
    cuts = [suspect for suspect in suspects if suspect.unfinished and suspect.claim != Claim.WRAPPER]
    cut = max(cuts, key=lambda suspect: len(suspect.unfinished.frames if suspect.unfinished else ()), default=None)
    if not (cut and cut.unfinished):
        return suspects
    unfinished = cut.unfinished
    complete = [suspect for suspect in suspects if suspect.error.frames and suspect.error.message]
    quotes = [
        suspect
        for suspect in suspects
        if suspect.claim in _MENTIONS
        and (not unfinished.type or suspect.error.type in ("", unfinished.type))
        and (cut.claim == Claim.CUT or suspect.claim != Claim.HEARSAY)
        and not any(_tells(other, suspect.error) for other in complete)
    ]
    if not quotes:
        return suspects
    quote = min(quotes, key=lambda suspect: (suspect.claim, -len(suspect.error.message)))
    error = Error(quote.error.type or unfinished.type, quote.error.message, unfinished.frames)
    chain = tuple(other for other in (*quote.chain, cut.error, *cut.chain) if other != unfinished)
    is_doubtful = is_wrapper(error) or is_victim(error)
    introduces_it = quote.claim in (Claim.PRINTED, Claim.QUOTED) and quote.told_at < cut.told_at
    claim = cut.claim if is_doubtful else min(Claim.TRACED if introduces_it else quote.claim, cut.claim)
    told_at = min(cut.told_at, quote.told_at)
    completed = replace(cut, error=error, claim=claim, chain=chain, told_at=told_at, unfinished=None)
    return [completed if suspect is cut else suspect for suspect in suspects if suspect is not quote]

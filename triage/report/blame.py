"""Chooses the failure among the suspects, and lists the separate crashes."""

from dataclasses import replace

from triage.report.fingerprint import gist
from triage.report.model import Error
from triage.report.suspects import Claim, Suspect
from triage.report.wrappers import is_victim, is_wrapper

_MOST_SUSPECTS = 200
_SAME_DEATH_LINES = 200


def blame(suspects: list[Suspect]) -> list[Suspect]:
    """The crash that killed the job, then the separate ones in the order they happened."""
    suspects = _merge_copies(sorted(suspects, key=lambda suspect: suspect.told_at))
    suspects = _demote_logged(_absorb_retellings(_complete_cut(suspects)))
    if not suspects:
        return []
    culprit = min(suspects, key=_precedence)
    wrappers = [other.error for other in suspects if other.claim == Claim.WRAPPER and other is not culprit]
    lesser = _lesser_accounts(culprit, suspects)
    chain = dict.fromkeys((*culprit.chain, *lesser, *(error for error in wrappers if error.type)))
    others = [other for other in suspects if other is not culprit and _is_separate(other, culprit)]
    return [replace(culprit, chain=tuple(chain)), *others]


def _precedence(suspect: Suspect) -> tuple[int, bool, int]:
    # A scheduler's word explains the signal that it sent.
    return suspect.claim, not suspect.error.type.startswith("Slurm"), suspect.told_at


def _lesser_accounts(culprit: Suspect, suspects: list[Suspect]) -> list[Error]:
    """Exceptions through which a death was reported, such as a time-out that a rank raised again."""
    if culprit.claim not in (Claim.DIED, Claim.TIMED_OUT):
        return []
    return [other.error for other in suspects if other.claim == Claim.VICTIM and _may_chain(other.error, culprit)]


def _may_chain(error: Error, culprit: Suspect) -> bool:
    return bool(error.type) and (culprit.claim == Claim.TIMED_OUT or "Watchdog" not in error.message)


def _is_separate(other: Suspect, culprit: Suspect) -> bool:
    if other.claim == Claim.DIED:
        return abs(other.told_at - culprit.last.number) > _SAME_DEATH_LINES
    return other.claim == Claim.TRACED or other.claim == culprit.claim == Claim.PRINTED


def _merge_copies(suspects: list[Suspect]) -> list[Suspect]:
    """Ranks and loggers repeat one crash. Keep its best copy, at the place of its first."""
    groups: dict[tuple[str, str], list[Suspect]] = {}
    for suspect in suspects:
        groups.setdefault((suspect.error.type, gist(suspect.error)), []).append(suspect)
    merged = [_best_copy(copies) for copies in groups.values()]
    if len(merged) > _MOST_SUSPECTS:
        merged = sorted(merged, key=_precedence)[:_MOST_SUSPECTS]
    return merged


def _best_copy(copies: list[Suspect]) -> Suspect:
    def quality(copy: Suspect) -> tuple[int, bool, int, int]:
        return copy.claim, not copy.whole, -len(copy.chain), -len(copy.error.frames)

    best = min(copies, key=quality)
    error = best.error
    if best.claim in (Claim.DIED, Claim.TIMED_OUT, Claim.ABORTED):
        told = dict.fromkeys(copy.error.message for copy in copies if copy.claim == best.claim)
        error = replace(error, message="\n".join(list(told)[:4]))
    ranks = sorted({rank for copy in copies for rank in copy.ranks})
    told_at = next(copy.told_at for copy in copies if copy.claim != Claim.HANDLED or copy is best)
    return replace(best, error=error, ranks=tuple(ranks), told_at=told_at)


def _retells(short: Error, full: Error) -> bool:
    """Whether one error is the other, shortened or with the reporter's words added."""
    if short.type and full.type and short.type != full.type:
        return False
    words = gist(short).split()[:6]
    return " ".join(words) in gist(full) and bool(words or short.type) and bool(full.message or not words)


def _absorb_retellings(suspects: list[Suspect]) -> list[Suspect]:
    """Drop frameless mentions of an error that is told better elsewhere. A title's mention moves that error first."""
    kept: list[Suspect] = []
    for suspect in sorted(
        suspects, key=lambda suspect: (not suspect.error.frames, suspect.claim, -len(suspect.error.message))
    ):
        is_mention = not suspect.error.frames and not suspect.chain and not suspect.error.type.startswith("SIG")
        told = (index for index, other in enumerate(kept) if _tells(other, suspect.error))
        index = next(told, None) if is_mention else None
        if index is None:
            kept.append(suspect)
        elif suspect.told_at == 0 and suspect.error.message:
            reported = kept[index].claim == Claim.HANDLED
            kept[index] = replace(kept[index], told_at=0, claim=Claim.TRACED if reported else kept[index].claim)
    return sorted(kept, key=lambda suspect: suspect.told_at)


def _tells(suspect: Suspect, mention: Error) -> bool:
    return any(_retells(mention, error) for error in (suspect.error, *suspect.chain))


def _complete_cut(suspects: list[Suspect]) -> list[Suspect]:
    """Give a traceback whose end is cut off the message that the reporter quoted elsewhere."""
    cut = max((suspect for suspect in suspects if suspect.claim == Claim.CUT), key=_frame_count, default=None)
    if cut is None:
        return suspects
    complete = [suspect for suspect in suspects if suspect.error.frames and suspect.error.message]
    quotes = [
        suspect
        for suspect in suspects
        if suspect.claim in (Claim.PRINTED, Claim.QUOTED, Claim.UNTYPED, Claim.HEARSAY)
        and (not cut.error.type or suspect.error.type in ("", cut.error.type))
        and not any(_tells(other, suspect.error) for other in complete)
    ]
    if not quotes:
        return suspects
    quote = min(quotes, key=lambda suspect: (suspect.claim, -len(suspect.error.message)))
    error = Error(quote.error.type or cut.error.type, quote.error.message, cut.error.frames)
    claim = quote.claim if quote.claim < Claim.CUT and not is_wrapper(error) and not is_victim(error) else Claim.CUT
    completed = replace(cut, error=error, claim=claim, chain=(*cut.chain, *quote.chain))
    return [completed if suspect is cut else suspect for suspect in suspects if suspect is not quote]


def _frame_count(suspect: Suspect) -> int:
    return len(suspect.error.frames)


def _demote_logged(suspects: list[Suspect]) -> list[Suspect]:
    """A caught error's traceback starts where it was caught. A later crash of its process is the failure."""
    last_crash = {
        suspect.last.prefix.origin: suspect.last.number
        for suspect in suspects
        if suspect.whole and suspect.claim == Claim.TRACED
    }
    return [
        replace(suspect, claim=Claim.HANDLED)
        if suspect.caught and suspect.told_at and suspect.last.number < last_crash.get(suspect.last.prefix.origin, 0)
        else suspect
        for suspect in suspects
    ]

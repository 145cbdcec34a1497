"""Chooses the failure among the suspects, and lists the separate crashes."""

from dataclasses import replace

from triage.report.model import Error
from triage.report.parse.progress import Progress
from triage.report.parse.wrappers import relays_output
from triage.report.root_cause.candidates import SOME_STEPS, Claim, Suspect

_SAME_CRASH_LINES = 300


def reconsider(suspects: list[Suspect], progress: Progress) -> list[Suspect]:
    """Weaken the claims that only the other suspects can put in doubt."""
    crashes = [suspect for suspect in suspects if suspect.whole and suspect.claim == Claim.TRACED]
    titled = any(suspect.is_title and suspect.claim in (Claim.PRINTED, Claim.QUOTED) for suspect in suspects)
    stops = [suspect for suspect in suspects if _is_forced_stop(suspect)]
    time_outs = [suspect for suspect in suspects if suspect.claim == Claim.TIMED_OUT]

    def judge(suspect: Suspect) -> Suspect:
        outlived = any(
            crash.origins & suspect.origins for crash in crashes if crash.is_title or _follows(crash, suspect)
        )
        if suspect.caught and not suspect.is_title and (titled or outlived):
            return replace(suspect, claim=Claim.LOGGED)
        if relays_output(suspect.error) and any(_follows(crash, suspect) for crash in crashes):
            return replace(suspect, claim=Claim.WRAPPER)
        hung_first = any(_follows(suspect, hang) and not _are_apart(hang, suspect, progress) for hang in time_outs)
        if hung_first and suspect.error.type in ("SIGKILL", "SlurmTimeLimit"):
            return replace(suspect, claim=Claim.ABORTED)
        stopped = any(_follows(suspect, stop) and not _are_apart(stop, suspect, progress) for stop in stops)
        return replace(suspect, claim=Claim.VICTIM) if stopped and suspect.claim == Claim.TRACED else suspect

    return list(map(judge, suspects))


def blame(suspects: list[Suspect], progress: Progress) -> list[Suspect]:
    """The crash that killed the job, then the separate ones in the order they happened."""
    culprit = min(suspects, key=_precedence, default=None)
    if culprit is None or (progress.finished and _was_survived(culprit, progress)):
        return []
    rest = [other for other in suspects if other is not culprit]
    reporters = (other.error for other in rest if other.error.type and _reports(other, culprit))
    chain = tuple(dict.fromkeys((*culprit.chain, *reporters)))
    others = [other for other in rest if _is_separate(other, culprit, progress)]
    return [replace(culprit, error=_named(culprit.error, rest), chain=chain), *others]


def _precedence(suspect: Suspect) -> tuple[int, bool, bool, int]:
    # A scheduler's word explains the signal that it sent.
    return suspect.claim, not _is_forced_stop(suspect), suspect.error.type == "SIGTERM", suspect.told_at


def _is_forced_stop(suspect: Suspect) -> bool:
    """Slurm also cancels the other steps of a job that crashed, so a cancellation alone excuses no error."""
    return suspect.error.type.startswith("Slurm") and suspect.error.type != "SlurmCancelled"


def _follows(later: Suspect, earlier: Suspect) -> bool:
    return later.told_at > earlier.told_at


def _are_apart(one: Suspect, other: Suspect, progress: Progress) -> bool:
    start, end = one.last.number, other.last.number
    return abs(end - start) > _SAME_CRASH_LINES or progress.between(start, end) >= SOME_STEPS


def _was_survived(suspect: Suspect, progress: Progress) -> bool:
    return suspect.claim in (Claim.LOGGED, Claim.HANDLED) and progress.after(suspect.last) >= SOME_STEPS


def _reports(other: Suspect, culprit: Suspect) -> bool:
    """Whether this is how the culprit showed itself: in a wrapper or, if it raised nothing, in its peers' errors."""
    if other.claim == Claim.VICTIM:
        return culprit.claim == Claim.TIMED_OUT or (
            culprit.claim == Claim.DIED and "Watchdog" not in other.error.message
        )
    return other.claim == Claim.WRAPPER


def _is_separate(other: Suspect, culprit: Suspect, progress: Progress) -> bool:
    if other.claim == Claim.DIED:
        return _are_apart(culprit, other, progress)
    return other.claim == Claim.TRACED or other.claim == culprit.claim == Claim.PRINTED


def _named(error: Error, rest: list[Suspect]) -> Error:
    """Reporters often put the type in one sentence and the message in another."""
    names = (other.error.type for other in rest if other.claim == Claim.HEARSAY and other.error.type)
    return error if error.type else replace(error, type=next(names, ""))

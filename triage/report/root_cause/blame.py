"""Chooses the failure among the candidates, and lists the separate crashes."""

from dataclasses import replace

from triage.report.model import Error
from triage.report.parse.progress import Progress
from triage.report.parse.wrappers import relays_output
from triage.report.root_cause.candidates import SOME_STEPS, Occurrence, Priority

_SAME_CRASH_LINES = 300
_LAST_LINES = (Priority.PRINTED, Priority.QUOTED)


def reprioritise(occurrences: list[Occurrence], progress: Progress) -> list[Occurrence]:
    """Lower the priorities that depend on what other errors the report holds."""
    crashes = [occurrence for occurrence in occurrences if occurrence.whole and occurrence.priority == Priority.TRACED]
    titled = any(
        occurrence.is_title and occurrence.priority in (Priority.PRINTED, Priority.QUOTED) for occurrence in occurrences
    )
    stops = [occurrence for occurrence in occurrences if _is_forced_stop(occurrence)]
    time_outs = [occurrence for occurrence in occurrences if occurrence.priority == Priority.TIMED_OUT]
    kernel_died = any(occurrence.error.type == "KernelDied" for occurrence in occurrences)

    def judge(occurrence: Occurrence) -> Occurrence:
        if kernel_died and occurrence.priority == Priority.UNTYPED and occurrence.start.fenced:
            return replace(occurrence, priority=Priority.LOGGED)  # A cell printed it. An error would have a type.
        outlived = any(
            crash.origins & occurrence.origins for crash in crashes if crash.is_title or _follows(crash, occurrence)
        )
        if occurrence.caught and not occurrence.is_title and (titled or outlived):
            return replace(occurrence, priority=Priority.LOGGED)
        if relays_output(occurrence.error) and any(_follows(crash, occurrence) for crash in crashes):
            return replace(occurrence, priority=Priority.WRAPPER)
        hung_first = any(
            _follows(occurrence, hang) and not _are_apart(hang, occurrence, progress) for hang in time_outs
        )
        if hung_first and occurrence.error.type in ("SIGKILL", "SlurmTimeLimit"):
            return replace(occurrence, priority=Priority.ABORTED)
        stopped = any(_follows(occurrence, stop) and not _are_apart(stop, occurrence, progress) for stop in stops)
        return (
            replace(occurrence, priority=Priority.SECONDARY)
            if stopped and occurrence.priority == Priority.TRACED
            else occurrence
        )

    return list(map(judge, occurrences))


def blame(occurrences: list[Occurrence], progress: Progress) -> list[Occurrence]:
    """The crash that killed the job, then the separate ones in the order they happened."""
    occurrences = [occurrence for occurrence in occurrences if not _fills_in_a_template(occurrence, occurrences)]
    root = min(occurrences, key=_precedence, default=None)
    if root is None or (progress.finished and _was_survived(root, progress)):
        return []
    rest = [other for other in occurrences if other is not root]
    reporters = (other.error for other in rest if other.error.type and _reports(other, root))
    chain = tuple(dict.fromkeys((*root.chain, *reporters)))
    others = [other for other in rest if _is_separate(other, root, progress)]
    return [replace(root, error=_named(root.error, rest), chain=chain), *others]


def _fills_in_a_template(occurrence: Occurrence, occurrences: list[Occurrence]) -> bool:
    """Issue templates ask for the output of `collect_env.py`, which itself crashes where an install has failed."""
    is_collecting = any(frame.path.endswith("collect_env.py") for frame in occurrence.error.frames)
    if not is_collecting or occurrence.is_title:
        return False
    return occurrence.start.fenced or any(other.is_title for other in occurrences)


def _precedence(occurrence: Occurrence) -> tuple[int, bool, bool, int]:
    # A scheduler's message explains the signal that it sent.
    return (
        occurrence.priority,
        not _is_forced_stop(occurrence),
        occurrence.error.type == "SIGTERM",
        occurrence.first_seen,
    )


def _is_forced_stop(occurrence: Occurrence) -> bool:
    """Slurm also cancels the other steps of a job that crashed, so a cancellation alone excuses no error."""
    return occurrence.error.type.startswith("Slurm") and occurrence.error.type != "SlurmCancelled"


def _follows(later: Occurrence, earlier: Occurrence) -> bool:
    return later.first_seen > earlier.first_seen


def _are_apart(one: Occurrence, other: Occurrence, progress: Progress) -> bool:
    start, end = one.last.number, other.last.number
    return abs(end - start) > _SAME_CRASH_LINES or progress.between(start, end) >= SOME_STEPS


def _was_survived(occurrence: Occurrence, progress: Progress) -> bool:
    return occurrence.priority in (Priority.LOGGED, Priority.HANDLED) and progress.after(occurrence.last) >= SOME_STEPS


def _reports(other: Occurrence, root: Occurrence) -> bool:
    """Whether this is how the root error showed itself: in a wrapper or, if it raised nothing, in its peers' errors."""
    if other.priority == Priority.SECONDARY:
        return root.priority == Priority.TIMED_OUT or (
            root.priority == Priority.TERMINATED and "Watchdog" not in other.error.message
        )
    return other.priority == Priority.WRAPPER


def _is_separate(other: Occurrence, root: Occurrence, progress: Progress) -> bool:
    if other.priority == Priority.TERMINATED:
        return _are_apart(root, other, progress)
    if other.priority in _LAST_LINES and other.error.message:
        return other.is_title or (root.priority in _LAST_LINES and not root.is_title) or _both_printed(other, root)
    return other.priority == Priority.TRACED or _both_printed(other, root)


def _both_printed(one: Occurrence, other: Occurrence) -> bool:
    return one.priority == other.priority == Priority.PRINTED


def _named(error: Error, rest: list[Occurrence]) -> Error:
    """Reporters often put the type in one sentence and the message in another."""
    names = (other.error.type for other in rest if other.priority == Priority.UNCERTAIN and other.error.type)
    return error if error.type else replace(error, type=next(names, ""))

"""Finds where the last failed run starts in a log to which several runs of one script were appended."""

import re
from bisect import bisect
from collections.abc import Sequence

from triage.report.clean.finder import Finder
from triage.report.fingerprint import gist
from triage.report.parse.progress import Progress
from triage.report.parse.syntax import SYNTAX_ERRORS
from triage.report.parse.wrappers import is_launcher
from triage.report.root_cause.candidates import SOME_STEPS, Occurrence, Priority

# Printed once as a run starts.
_STARTS = (
    *("setting omp_num_threads", "wandb: tracking run", "values were not passed to `accelerate launch`"),
    *("] cmd = ", "nohup: ignoring input"),
)
_SEVERAL_PROCESSES = ("rank", "torchrun", "distributed", "deepspeed", "srun", "mpirun", "multiprocessing", "pid=")
_ENDS = ("exits with return code",)


def last_run_start(occurrences: Sequence[Occurrence], finder: Finder, progress: Progress) -> int:
    """The number of the first line that is known to belong to the last failed run, or 0 for a single run."""
    crashes = sorted((one for one in occurrences if _ends_a_run(one)), key=lambda crash: crash.start.number)
    if len(crashes) < 2:
        return 0
    starts = finder.numbers(_STARTS)
    ends = sorted([*(one.last.number for one in occurrences if is_launcher(one.error)), *finder.numbers(_ENDS)])
    alone = not finder.has(_SEVERAL_PROCESSES) and not any(one.start.prefix.origin for one in crashes)
    found = 0
    scripts: set[str] = set()
    previous: Occurrence | None = None
    for crash in crashes:
        script = _script(crash)
        # Another script's error may follow from this one's, as when training finds no data.
        if previous and (not script or script in scripts):
            after, before = previous.last.number, crash.start.number
            end = after if alone else _first_between(ends, after, before)
            start = end and _first_between(starts, end, before)
            resumed = end and previous.whole and progress.between(end, before) >= SOME_STEPS
            if start or resumed or (script and _is_a_rerun(previous, crash, alone=alone)):
                found = start or before
        if script and crash.priority == Priority.TRACED:
            scripts.add(script)
        previous = crash if scripts else None
    return found


def _ends_a_run(occurrence: Occurrence) -> bool:
    if occurrence.priority == Priority.TRACED:
        return not occurrence.caught
    return occurrence.error.type.startswith(("KeyboardInterrupt", "Slurm", "SIGKILL"))


def _is_a_rerun(earlier: Occurrence, later: Occurrence, *, alone: bool) -> bool:
    """Whether two crashes of one script cannot both come from the same run."""
    if not (later.priority == earlier.priority == Priority.TRACED):
        return False
    if _never_started(earlier) != _never_started(later):
        return True
    rank = earlier.start.prefix.rank
    same_process = alone or (rank is not None and earlier.start.prefix.origin == later.start.prefix.origin)
    if same_process and earlier.whole and later.whole:
        return True
    return _never_started(later) and gist(earlier.error) != gist(later.error)


def _never_started(crash: Occurrence) -> bool:
    return crash.error.type in SYNTAX_ERRORS and len(crash.error.frames) == 1


def _script(crash: Occurrence) -> str:
    frames = (frame for error in (crash.error, *crash.chain) for frame in error.frames)
    path = next((frame.path for frame in frames if frame.package != "python"), "")
    return re.split(r"[\\/]", path)[-1]


def _first_between(numbers: Sequence[int], after: int, before: int) -> int:
    index = bisect(numbers, after)
    return numbers[index] if index < len(numbers) and numbers[index] < before else 0

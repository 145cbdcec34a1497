"""What a report lacks, and how to ask for it."""

import re
from collections.abc import Iterator, Mapping
from types import MappingProxyType

from triage.report.clean.finder import Finder
from triage.report.model import Failure
from triage.report.parse.forms import has_screenshot
from triage.report.parse.progress import Progress
from triage.report.parse.wrappers import is_secondary, is_wrapper

REQUESTS: Mapping[str, str] = MappingProxyType(
    {
        "versions": "Please add your package versions: the output of `transformers env` or `pip list`.",
        "traceback": "Please paste the whole traceback, from `Traceback (most recent call last)` to its last line.",
        "worker-traceback": "This error only says that another process failed or stalled: please paste that "
        "process's own traceback, which is usually further up in the log or in another rank's log.",
        "text": "Please paste the error as text instead of a screenshot.",
        "launch-blocking": "CUDA reports errors late, so please rerun with `CUDA_LAUNCH_BLOCKING=1` and paste "
        "that traceback.",
        "sacct": "The log stops without saying why: please add the output of "
        "`sacct -j JOBID --format=JobID,State,ExitCode,MaxRSS,Elapsed`, or your scheduler's equivalent.",
    }
)

_LATE_CUDA_ERROR = re.compile(r"device-side assert |illegal memory access|launch failure|CUBLAS_STATUS_EXECUTION")
_OFTEN_SILENT = {"AssertionError", "NotImplementedError", "StopIteration", "MemoryError", "EOFError", "Exception"}
_OFTEN_SILENT |= {"KeyboardInterrupt", "BdbQuit"}
_STOPS = ("KeyboardInterrupt", "BdbQuit", "SignalException", "Slurm", "SIGINT", "SIGHUP", "CellExit")
_NOT_RAISED = ("SIG", "Slurm", "NCCLTimeout", "UsageError", "KernelDied", "CheckFailed", "CellExit")


def find_missing(
    failure: Failure | None, stated: Mapping[str, str], finder: Finder, progress: Progress
) -> tuple[str, ...]:
    if failure:
        return tuple(_for_failure(failure, stated, finder))
    if has_screenshot(finder):
        return ("text",)
    return ("sacct",) if progress.stops_short else ()


def _for_failure(failure: Failure, stated: Mapping[str, str], finder: Finder) -> Iterator[str]:
    has_frames = any(error.frames for error in failure.errors)
    is_cut = not failure.type or (not failure.message and failure.type not in _OFTEN_SILENT)
    is_raised = not failure.type.startswith(_NOT_RAISED) and ": can't open file " not in failure.message
    if is_wrapper(failure) or (is_secondary(failure) and not failure.type.startswith(_STOPS)):
        yield "worker-traceback"
    elif is_raised and (is_cut or not has_frames):
        yield "text" if has_screenshot(finder) and not has_frames else "traceback"
    if _LATE_CUDA_ERROR.search(failure.message) and not _ran_blocking(finder):
        yield "launch-blocking"
    if failure.type == "SIGTERM":
        yield "sacct"
    library = failure.library_frame
    wanted = {"torch", "transformers", library.package if library else None}
    if wanted.isdisjoint(stated) and not failure.type.startswith(_STOPS):
        yield "versions"


def _ran_blocking(finder: Finder) -> bool:
    """torch's own advice names the variable too, and is left out once it is set."""
    return finder.has(["cuda_launch_blocking"]) and not finder.has(["passing cuda_launch_blocking"])

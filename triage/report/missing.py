"""What a report lacks, and how to ask for it."""

import re
from collections.abc import Iterator, Mapping
from types import MappingProxyType

from triage.report.cleaning import PROGRESS
from triage.report.model import Failure
from triage.report.wrappers import is_victim, is_wrapper

REQUESTS: Mapping[str, str] = MappingProxyType(
    {
        "versions": "Please add your package versions: the output of `transformers env` or `pip list`.",
        "traceback": "Please paste the whole traceback, from `Traceback (most recent call last)` to its last line.",
        "worker-traceback": "This error only says that another process failed: please paste that process's own "
        "traceback, which is usually further up in the log or in another rank's log.",
        "text": "Please paste the error as text instead of a screenshot.",
        "launch-blocking": "CUDA reports errors late, so please rerun with `CUDA_LAUNCH_BLOCKING=1` and paste "
        "that traceback.",
        "sacct": "The log stops without saying why: please add the output of "
        "`sacct -j JOBID --format=JobID,State,ExitCode,MaxRSS,Elapsed`, or your scheduler's equivalent.",
    }
)

_IMAGE = re.compile(r"!\[[^\]\n]{0,200}\]\(|<img |(?i:screenshot)|截图")
_LATE_CUDA_ERROR = re.compile(
    r"device-side assert|illegal memory access|launch failure|CUBLAS_STATUS_(?:EXECUTION|INTERNAL)"
)
_FINISHED = re.compile(r"100%|(?i:train_runtime|complete|finished|\bdone\b|saved)")


def find_missing(failure: Failure | None, stated: Mapping[str, str], text: str) -> tuple[str, ...]:
    return tuple(_for_failure(failure, stated, text) if failure else _for_no_failure(text))


def _for_no_failure(text: str) -> Iterator[str]:
    last_lines = text[-2000:].strip().split("\n")[-3:]
    if _IMAGE.search(text):
        yield "text"
    elif PROGRESS.search(last_lines[-1]) and not _FINISHED.search("\n".join(last_lines[-2:])):
        yield "sacct"


def _for_failure(failure: Failure, stated: Mapping[str, str], text: str) -> Iterator[str]:
    has_frames = any(error.frames for error in failure.errors)
    raised = not failure.type.startswith(("SIG", "Slurm", "NCCLTimeout", "UsageError"))
    if is_wrapper(failure) or (is_victim(failure) and failure.type != "KeyboardInterrupt"):
        yield "worker-traceback"
    elif raised and not has_frames:
        yield "text" if _IMAGE.search(text) else "traceback"
    elif raised and not failure.type:
        yield "traceback"
    if _LATE_CUDA_ERROR.search(failure.message) and not _ran_blocking(failure, text):
        yield "launch-blocking"
    if failure.type == "SIGTERM":
        yield "sacct"
    library = failure.library_frame
    is_stated = library.package in stated if library and library.package != "transformers-modules" else False
    if not (is_stated or {"torch", "transformers"} & set(stated)) and not failure.type.startswith("Slurm"):
        yield "versions"


def _ran_blocking(failure: Failure, text: str) -> bool:
    """torch's own advice names the variable too."""
    mentions = text.count("CUDA_LAUNCH_BLOCKING")
    return mentions > text.count("passing CUDA_LAUNCH_BLOCKING") and "CUDA_LAUNCH_BLOCKING" not in failure.message

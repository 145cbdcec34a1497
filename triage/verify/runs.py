"""One execution of one script, and the cache of them."""

import contextlib
import datetime
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from triage.files import digest, write_atomically
from triage.kb.load import tiny_source
from triage.kb.schema import Frozen

# Raise it when the sandbox changes in a way that can change a run.
_SANDBOX_VERSION = 2
# Such an ending may be what the repro is about, or just a busy GPU or a full disk.
_MACHINE_TROUBLE = re.compile(
    r"out of memory|MemoryError|No space left|CUDA (unknown )?error|(NVIDIA|CUDA) driver|timed out|^Killed$"
    r"|quota exceeded|Too many open files|Cannot allocate memory|Input/output error|temporarily unavailable"
    r"|SIG(TERM|KILL|INT|HUP)|killed by signal|got signal|start new thread",
    re.MULTILINE,
)


@dataclass(frozen=True)
class ReproJob:
    """What the arms of one repro share."""

    original: str
    fresh: bool
    env: Mapping[str, str]
    shm_mb: int
    gpus: tuple[str, ...]
    """Identifiers as CUDA_VISIBLE_DEVICES takes them."""


class Run(Frozen):
    format: Literal[1] = 1
    stage: Literal["script", "check", "complete"]
    """How far it got."""
    output: str
    stopped: str | None
    """The limit that ended it."""
    device: str | None
    isolation: Literal["bubblewrap", "process"]
    date: datetime.date
    cached: bool = False

    @property
    def suspect(self) -> bool:
        """Whether the machine may be to blame for how it ended."""
        return self.stage != "complete" and bool(_MACHINE_TROUBLE.search(self.output))


def run_path(cache_dir: Path, job: ReproJob, script: str, packages: object) -> Path:
    """The key covers all of an entry that runs. Its evidence is not in it: a run is judged anew each time."""
    return cache_dir / "results" / f"{digest(vars(job), script, tiny_source(), packages, _SANDBOX_VERSION)}.json"


def load_run(path: Path) -> Run | None:
    try:
        run = Run.model_validate_json(path.read_bytes())
    except (OSError, ValueError):
        return None
    if run.suspect and run.date < datetime.date.today():
        return None
    with contextlib.suppress(OSError):
        os.utime(path)  # Eviction goes by this time.
    return run.model_copy(update={"cached": True})


def store_run(path: Path, run: Run) -> None:
    """A run that hit a limit says more about the machine than about the script, so it is not kept."""
    if not run.stopped:
        with contextlib.suppress(OSError):  # On a full disk the answer still stands.
            write_atomically(path, run.model_dump_json())

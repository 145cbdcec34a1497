"""Which files of a folder or an archive are a job's logs, and which rank wrote each."""

import os
import re
from collections.abc import Callable
from pathlib import Path, PurePath

from triage.errors import TriageError
from triage.redaction import printable, redact
from triage.report import limits

# `rank3.log`, `rank_3/stderr`, `workerlog.3`, and torchrun's `attempt_0/3/stderr.log`.
_RANK_IN_PATH = re.compile(
    r"(?:rank|worker(?:log)?)[_.-]?(\d{1,5})(?!\d)[^/]*(?:/[^/]+)?$|attempt_\d+/(\d{1,5})/[^/]+$"
)
# Saved code and documents quote errors that never happened.
_NOT_LOGS = (".py", ".pyi", ".pyc", ".sh", ".sbatch", ".patch", ".diff", ".rst", ".c", ".cpp", ".cu", ".h", ".js")
_SAVED_CODE = re.compile(r"(?:^|/)(?:files|tmp)/code/|(?:^|/)(?:__MACOSX|site-packages|__pycache__)/|(?:^|/)README")


def may_be_a_log(path: PurePath) -> bool:
    """`path` starts at the folder or the archive that was named."""
    is_hidden = any(part.startswith(".") for part in path.parts)
    return not (is_hidden or path.suffix in _NOT_LOGS or _SAVED_CODE.search(path.as_posix()))


def logs_in(folder: Path, notes: list[str]) -> list[Path]:
    def refused(error: OSError) -> None:
        problem = f"{shown(error.filename)} can't be read: {error.strerror}"
        if Path(error.filename) == folder:
            raise TriageError(problem)
        notes.append(f"Skipped: {problem}.")

    found: list[Path] = []
    for parent, folders, names in os.walk(folder, onerror=refused):
        folders[:] = (name for name in folders if not name.startswith("."))
        paths = (Path(parent, name) for name in names)
        found += (path for path in paths if may_be_a_log(path.relative_to(folder)) and _or_false(path.is_file))
        if len(found) > limits.FILES:
            raise TriageError(f"{shown(folder)} holds more than {limits.FILES:,} files; name the job's own logs")
    return sorted(found, key=lambda path: (rank_of(path) or 0, path))


def is_folder(path: Path) -> bool:
    return _or_false(path.is_dir)


def is_missing(path: Path) -> bool:
    return _or_false(lambda: not path.exists())


def _or_false(test: Callable[[], bool]) -> bool:
    """pathlib raises for a path inside a folder that can't be searched. Opening it will say so."""
    try:
        return test()
    except OSError:
        return False


def rank_of(path: PurePath) -> int | None:
    match = _RANK_IN_PATH.search(path.as_posix()[-500:])
    return int(match[1] or match[2]) if match else None


def shown(path: PurePath | str) -> str:
    return redact(printable(str(path)))

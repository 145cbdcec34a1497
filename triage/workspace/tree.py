"""Ending a job and everything that it started."""

import contextlib
import subprocess
import time
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import psutil

MARKER = "TRIAGE_JOB"


def end_tree(process: "subprocess.Popen[bytes]", marker: str, patience: float) -> None:
    """Ask with SIGTERM, and after `patience` seconds use SIGKILL."""
    import psutil

    members = _members(process, marker)
    if patience:
        for member in members:
            with contextlib.suppress(psutil.Error):
                member.terminate()
        deadline = time.monotonic() + patience
        while any(map(_is_alive, members)) and time.monotonic() < deadline:
            time.sleep(0.05)
    for _ in range(50):  # One may be forking as it is killed.
        members = {member for member in members | _members(process, marker) if _is_alive(member)}
        if not members:
            break
        for member in members:
            with contextlib.suppress(psutil.Error):
                member.kill()
        time.sleep(0.02)
    process.wait()


def _members(process: "subprocess.Popen[bytes]", marker: str) -> set["psutil.Process"]:
    """torchrun's workers have their own sessions and a daemon has no parent, but both inherit the environment."""
    import psutil

    found = set()
    with contextlib.suppress(psutil.Error):
        if process.returncode is None:
            root = psutil.Process(process.pid)
            found = {root, *root.children(recursive=True)}
    for other in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError):
            if other.environ().get(MARKER) == marker:
                found.add(other)
    return found


def _is_alive(member: "psutil.Process") -> bool:
    import psutil

    try:
        return member.is_running() and member.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False

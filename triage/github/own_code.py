"""Whether a crash passes through the code of the repository that it was reported to."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from triage.answer import Answer
from triage.issues.client import Client, GitHubError
from triage.report import Frame

_IMPORT_ROOTS = ("", "src/", "python/", "lib/")


@dataclass(frozen=True)
class Place:
    path: str
    """From the root of the repository."""
    frame: Frame


def python_files(client: Client, repository: str) -> frozenset[str]:
    """Empty when the token may not read the code: the answer then just does not name a file."""
    try:
        tree = client.request("GET", f"/repos/{repository}/git/trees/HEAD", query={"recursive": "1"})["tree"]
    except GitHubError:
        return frozenset()
    return frozenset(item["path"] for item in tree if item["path"].endswith(".py"))


def faulty_place(answer: Answer, repository: str, files: Collection[str]) -> Place | None:
    """The deepest frame above the libraries that raised, if it is this repository's and not the reporter's."""
    repros = [match.verification for match in answer.matches if match.verification and match.plan]
    if answer.failure is None or not repros:  # What has no repro, such as a driver, is no fault of any code here.
        return None
    # A fix changes the code that calls these, so a frame inside one is not at fault, even in its own tracker.
    called = {name for repro in repros for name in repro.packages}
    for frame in (frame for error in answer.failure.errors for frame in reversed(error.frames)):
        if frame.package in called or frame.path.startswith("<"):
            continue
        if path := _path_in_repository(frame, repository, files):
            return Place(path, frame)
        if frame.package is None:
            return None
    return None


def _path_in_repository(frame: Frame, repository: str, files: Collection[str]) -> str | None:
    if frame.package:
        return next((root + frame.module for root in _IMPORT_ROOTS if root + frame.module in files), None)
    parts = re.split(r"[\\/]+", frame.path)
    name = repository.partition("/")[2].lower()
    for start in range(len(parts)):
        path = "/".join(parts[start:])
        # Everybody has a `src/train.py`, so a short path counts only inside a folder named after the repository.
        in_checkout = start > 0 and name in parts[start - 1].lower()
        in_package = parts[start] not in ("src", "utils", "scripts") and f"{parts[start]}/__init__.py" in files
        if path in files and (in_checkout or in_package or len(parts) - start > 2):
            return path
    return None

"""Finding a Python interpreter, and asking it what is installed."""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from triage.errors import TriageError
from triage.packages import normalise

# `-c` puts the working directory first on the path, where a `csv.py` of the user's would be imported.
_DESCRIBE = """
import sys
sys.path[:] = [path for path in sys.path if path]
import importlib.metadata, json
found = [(item.metadata["Name"], item.version) for item in importlib.metadata.distributions()]
print(json.dumps({"paths": [sys.prefix, sys.base_prefix, *sys.path], "versions": found[::-1]}))
"""


@dataclass(frozen=True)
class Installation:
    versions: Mapping[str, str]
    """By normalised distribution name."""
    paths: tuple[Path, ...]
    """The interpreter's prefixes and its import path."""


def describe(python: Path, isolated: bool) -> Installation:
    """`isolated` leaves out PYTHONPATH and the user's site folder, as the sandbox does."""
    try:
        command = [python, "-IBc" if isolated else "-Bc", _DESCRIBE]
        done = subprocess.run(command, capture_output=True, check=True, timeout=60)
        found = json.loads(done.stdout.splitlines()[-1])
    except (OSError, subprocess.SubprocessError, ValueError, IndexError):
        raise TriageError(f"{python} is not a working Python 3.8 or later") from None
    versions = {normalise(name): version for name, version in found["versions"] if name}
    return Installation(versions, tuple(map(Path, found["paths"])))


def installed_on(path: Sequence[str]) -> Mapping[str, str]:
    """The versions that an import path holds, read from their metadata. The first of a name is the one imported."""
    from importlib.metadata import distributions

    found = [(item.name, item.version) for item in distributions(path=list(path))]
    return {normalise(name): version for name, version in reversed(found) if name and version}


def active_python() -> Path | None:
    """What `python` means in the user's shell."""
    found = shutil.which("python") or shutil.which("python3")
    return Path(found).absolute() if found else None


def interpreter_of(program: str, search: str | None = None) -> Path | None:
    """The program if it is a Python, or the Python on its `#!` line. A shell script may start any, so it has none."""
    path = shutil.which(program, path=search)
    if path is None:
        return None
    with Path(path).open("rb") as file:
        start = file.read(512)
    # Installers write `#!/bin/sh` and name the interpreter on the next line when its path is long.
    lines = start.split(b"\n")[: 2 if b"'''exec'" in start else 1]
    named = os.fsdecode(b" ".join(lines)[2:]).split() if start.startswith(b"#!") else []
    for word in (path, *(word.strip("'\"") for word in named)):
        if re.fullmatch(r"python[\d.]*", Path(word).name) and (found := shutil.which(word, path=search)):
            return Path(found).absolute()
    return None

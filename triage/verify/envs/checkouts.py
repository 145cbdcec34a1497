"""Noticing that the code in a user's own environment has changed, although no version number has."""

import contextlib
import json
import os
import re
import uuid
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote, urlsplit

from triage.files import digest

_MOST_FILES = 200_000
_CODE = (".py", ".so", ".pth", ".zip")
_INSTALLED = ("site-packages", "dist-packages")


def editable_projects(paths: Iterable[Path]) -> Iterator[Path]:
    """Some editable installs reach their checkout through an import hook, so it is not on the path."""
    for record in (record for path in paths for record in path.glob("*.dist-info/direct_url.json")):
        with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
            origin = json.loads(record.read_bytes())
            if origin["dir_info"]["editable"]:
                yield Path(unquote(urlsplit(origin["url"]).path))


def fingerprint(paths: Sequence[Path], script: str) -> str:
    """Covers each checkout, and the installed packages that the script names. Too many files make it unique."""
    words = set(re.findall(r"\w+", script))
    stamps = []
    folders = []
    for path in dict.fromkeys(paths):
        if path.name in _INSTALLED:
            for item in path.iterdir():
                if item.name in words and item.is_dir():
                    folders.append(item)
                elif item.name.endswith((*_CODE, ".dist-info")):
                    stamps.append(_stamp(str(item)))
        elif not _is_python(path):
            folders.append(path)
    seen = 0
    for parent, children, files in (step for folder in folders for step in os.walk(folder)):
        children[:] = [name for name in children if name.isidentifier() and name != "__pycache__"]
        stamps += [_stamp(f"{parent}/{name}") for name in files if name.endswith(_CODE)]
        if (seen := seen + len(files)) > _MOST_FILES:
            return uuid.uuid4().hex
    return digest(sorted(stamps))


def _is_python(path: Path) -> bool:
    """An interpreter's prefix, or its standard library."""
    return (path / "os.py").exists() or any(path.glob("lib/python3*"))


def _stamp(path: str) -> tuple[str, int, int]:
    try:
        status = Path(path).stat()
    except OSError:
        return path, 0, 0
    return path, status.st_mtime_ns, status.st_size

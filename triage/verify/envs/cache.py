"""Keeping the cache under its size limit, without taking an environment from under a run."""

import contextlib
import fcntl
import json
import os
import re
import shutil
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from triage.settings import Settings
from triage.verify.envs import uv
from triage.verify.result import NotRun

READY = "ready.json"
# Each folder of files that can be made or fetched again, and where they lie in it.
SMALL_FILES = {"results": "*", "resolutions": "*", "published": "*", "source": "*/*", "searches": "*/*.json"}
# Indexes and the embedding model, which are slow to get again and are never removed.
KEPT = ("releases", "trackers", "entries", "model")
# The rest of the limit is for the wheels that uv keeps after their last environment has gone.
SHARE_IN_USE = 0.75
_HOUR = 3600
# `cache_dir` may name a folder in which somebody keeps `results` or `environments` of their own.
_OUR_NAME = re.compile(r"[0-9a-f]{20}(\.json)?|\.[0-9a-f]{20}(\.json)?\.\w+\.tmp")
_OUR_LISTING = re.compile(r"[a-z0-9-]+-[0-9a-f]{20}\.json")


class TooManyBuilds(NotRun):
    pass


@dataclass(frozen=True)
class CacheItem:
    path: Path
    size: int
    used: float


@contextlib.contextmanager
def locked(path: Path, mode: int) -> Iterator[None]:
    """An flock, which the system releases if the process is killed. Raises BlockingIOError under LOCK_NB."""
    path.parent.mkdir(parents=True, exist_ok=True)
    while True:
        with path.open("a") as file:
            fcntl.flock(file, mode)
            # Eviction deletes the file, and a lock on a deleted file excludes nobody.
            if os.fstat(file.fileno()).st_nlink:
                yield
                return


def in_use(folder: Path) -> contextlib.AbstractContextManager[None]:
    return locked(folder.with_suffix(".use"), fcntl.LOCK_SH)


def being_built(folder: Path) -> contextlib.AbstractContextManager[None]:
    return locked(folder.with_suffix(".build"), fcntl.LOCK_EX)


def file_sizes(folder: Path, unshared: bool = False) -> Iterator[int]:
    """Bytecode is left out, since it is added as an environment is used."""
    with contextlib.suppress(FileNotFoundError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                yield from () if entry.name == "__pycache__" else file_sizes(Path(entry.path), unshared)
            elif (status := entry.stat(follow_symlinks=False)).st_nlink == 1 or not unshared:
                yield status.st_size


def items(cache_dir: Path, kind: str) -> Iterator[CacheItem]:
    """An environment counts at its full size, although most of its files are links shared with others."""
    ours = _OUR_LISTING if kind == "published" else _OUR_NAME
    for path in (path for path in (cache_dir / kind).glob(SMALL_FILES.get(kind, "*")) if ours.fullmatch(path.name)):
        with contextlib.suppress(FileNotFoundError):  # Another process may be evicting too.
            if kind in SMALL_FILES and path.is_file():
                yield CacheItem(path, path.stat().st_size, path.stat().st_mtime)
            elif kind not in SMALL_FILES and path.is_dir():
                size = recorded_size(path)
                yield CacheItem(path, size or sum(file_sizes(path)), (path / READY).stat().st_mtime if size else 0)


def recently_used(cache_dir: Path) -> list[Path]:
    """The finished environments, latest first."""
    markers = []
    for marker in cache_dir.glob(f"environments/*/{READY}"):
        with contextlib.suppress(FileNotFoundError):
            markers.append((marker.stat().st_mtime, marker.parent))
    return [folder for _, folder in sorted(markers, reverse=True)]


def recorded_size(folder: Path) -> int | None:
    """None for an environment that was never finished."""
    try:
        return int(json.loads((folder / READY).read_bytes())["size"])
    except (OSError, ValueError, KeyError, TypeError):
        return None


def spare_wheels(cache_dir: Path) -> int:
    """Bytes in uv's cache that no environment links to."""
    return sum(file_sizes(cache_dir / "uv", unshared=True))


def evict(settings: Settings, limit: float | None = None) -> int:
    """Remove what was used longest ago until the cache fits. Returns how many items went."""
    limit = settings.cache_limit_gb * 2**30 if limit is None else limit
    found = [item for kind in ("environments", *SMALL_FILES) for item in items(settings.cache_dir, kind)]
    excess = sum(item.size for item in found) - limit * SHARE_IN_USE
    removed = 0
    for item in sorted(found, key=lambda item: item.used):
        if (excess > 0 or not item.used) and _remove(item.path):
            excess -= item.size
            removed += 1
    if (removed or not limit) and spare_wheels(settings.cache_dir) > limit * (1 - SHARE_IN_USE):
        uv.forget([], settings)
    return removed


def count_build(settings: Settings) -> None:
    """Ration the environments built for reporters' versions, so that a stream of odd ones cannot occupy the runner."""
    folder = settings.cache_dir / "builds"
    with locked(folder.with_suffix(".lock"), fcntl.LOCK_EX):
        folder.mkdir(exist_ok=True)
        for stamp in folder.glob("*.stamp"):
            if stamp.stat().st_mtime < time.time() - _HOUR:
                stamp.unlink()
        if len(list(folder.glob("*.stamp"))) >= settings.builds_per_hour:
            raise TooManyBuilds("hourly limit of environment builds reached (`builds_per_hour`)")
        (folder / f"{time.time_ns()}.stamp").touch()


def _remove(path: Path) -> bool:
    if not path.is_dir():
        path.unlink(missing_ok=True)
        return True
    try:
        with locked(path.with_suffix(".use"), fcntl.LOCK_EX | fcntl.LOCK_NB):
            discard(path)
            path.with_suffix(".build").unlink(missing_ok=True)
            path.with_suffix(".use").unlink()
    except BlockingIOError:
        return False
    return True


def discard(folder: Path) -> None:
    """The marker goes first, so that an interrupted removal leaves nothing that looks whole."""
    (folder / READY).unlink(missing_ok=True)
    shutil.rmtree(folder, ignore_errors=True)

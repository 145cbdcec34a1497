"""The scratch folder, and the copy of a project in it. Nothing here writes to the project."""

import contextlib
import fcntl
import os
import shutil
import stat
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from triage.rewrite.documents import kind_of

_PREFIX = "triage-fix-"
_LARGEST_COPIED = 1 << 20
_LARGEST_SOURCE = 200 << 20
_MOST_BYTES = 300 << 20
_MOST_IN_A_FOLDER = 2000
_MOST_ENTRIES = 20_000
_LINKED_WHOLE = {".git", ".hg", ".svn", ".cache", "node_modules", "site-packages"}


@dataclass(frozen=True)
class Scratch:
    folder: Path

    @property
    def host(self) -> Path:
        """Links reach the real files through this. In the sandbox it is a read-only view of `/`."""
        return self.folder / "host"

    @property
    def work(self) -> Path:
        """Emptied before each rehearsal."""
        return self.folder / "work"

    @property
    def kept(self) -> Path:
        return self.folder / "kept"

    def link(self, real: Path, at: Path) -> None:
        at.symlink_to(self.host / real.relative_to("/"))

    def copy_of(self, root: Path) -> Path:
        return self.work / "tree" / root.relative_to("/")

    def fresh_copy(self, root: Path, contents: Mapping[str, bytes]) -> Path:
        """Small files are copied and large ones linked. `contents` replace those of the files that they name."""
        _remove(self.work)
        _remove(self.kept / "bytecode" / root.relative_to("/"))
        copy = self.copy_of(root)
        copy.mkdir(parents=True)
        self._mirror(root, copy)
        for name, data in contents.items():
            self._own(root, Path(name)).write_bytes(data)
        return copy

    def link_neighbours(self, root: Path) -> None:
        """So that `../data` is found when the copy can't be put at the project's own path."""
        for parent in list(root.parents)[:2]:
            for entry in entries(parent)[:_MOST_IN_A_FOLDER]:
                if not os.path.lexists(at := self.copy_of(parent) / entry.name):
                    self.link(Path(entry.path), at)

    def _mirror(self, root: Path, copy: Path) -> None:
        """Breadth first, so that a deep tree of data is what runs out of the allowance."""
        folders, count, size = [(root, copy, entries(root))], 0, 0
        for _, target, listed in folders:
            for entry in listed:
                real, at = Path(entry.path), target / entry.name
                if entry.is_symlink():
                    self._copy_link(root, real, at)
                elif entry.is_dir():
                    inner = entries(real) if entry.name not in _LINKED_WHOLE else None
                    if entry.name == "__pycache__" or real == self.folder:
                        continue
                    if inner is None or _is_bulk(inner) or count + len(inner) > _MOST_ENTRIES:
                        self.link(real, at)
                        continue
                    at.mkdir()
                    folders.append((real, at, inner))
                    count += len(inner)
                else:
                    size += self._copy_file(entry, at, has_room=size < _MOST_BYTES)

    def _copy_file(self, entry: os.DirEntry[str], at: Path, has_room: bool) -> int:
        with contextlib.suppress(PermissionError, FileNotFoundError):
            size, is_code = entry.stat().st_size, kind_of(entry.name) in ("python", "notebook", "shell")
            if entry.is_file() and (size <= _LARGEST_SOURCE if is_code else has_room and size <= _LARGEST_COPIED):
                shutil.copy2(entry.path, at)
                return size
        self.link(Path(entry.path), at)
        return 0

    def _copy_link(self, root: Path, real: Path, at: Path) -> None:
        target = Path(os.path.realpath(real))
        if target.is_relative_to(root):
            at.symlink_to(os.path.relpath(target, real.parent))
        else:
            self.link(target, at)

    def _own(self, root: Path, name: Path) -> Path:
        """A path in the copy that can be written without passing through a link to the real project."""
        real = (root / name).resolve()
        for folder in reversed(real.relative_to(root).parents):
            if (at := self.copy_of(root) / folder).is_symlink():
                at.unlink()
                at.mkdir()
                self._mirror(root / folder, at)
        path = self.copy_of(real)
        path.unlink(missing_ok=True)
        path.touch(stat.S_IMODE(real.stat().st_mode) | stat.S_IWUSR)
        return path


def entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except OSError:
        return []


def _is_bulk(listed: list[os.DirEntry[str]]) -> bool:
    return len(listed) > _MOST_IN_A_FOLDER or any(entry.name in ("pyvenv.cfg", "conda-meta") for entry in listed)


@contextlib.contextmanager
def scratch_folder() -> Iterator[Scratch]:
    """It is locked while it is in use, so a later run can remove one that a killed process left."""
    temporary = Path(tempfile.gettempdir()).resolve()
    for lock in temporary.glob(f"{_PREFIX}*/lock"):
        with contextlib.suppress(OSError), lock.open() as file:
            if lock.parent.lstat().st_uid == os.getuid() and not lock.parent.is_symlink():
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                _remove(lock.parent)
    scratch = Scratch(Path(tempfile.mkdtemp(prefix=_PREFIX, dir=temporary)))
    try:
        with (scratch.folder / "new").open("w") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            (scratch.folder / "new").rename(scratch.folder / "lock")
            scratch.host.symlink_to("/")
            scratch.kept.mkdir()
            yield scratch
    finally:
        _remove(scratch.folder)


def _remove(folder: Path) -> None:
    """Links are removed and never followed."""
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():  # The job has made a folder read-only.
        for parent, names, _ in os.walk(folder):
            for inner in (Path(parent, name) for name in names):
                with contextlib.suppress(OSError):
                    if not inner.is_symlink():
                        inner.chmod(0o700)
        shutil.rmtree(folder, ignore_errors=True)

"""A project's files on disk: which to check, their text, and writing them back as they were encoded."""

import codecs
import io
import os
import stat
import tempfile
import tokenize
import zlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from triage.errors import TriageError
from triage.rewrite.documents import kind_of

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_NEVER = {"__pycache__", "node_modules", "site-packages", "wandb", "mlruns", "unsloth_compiled_cache"}
_LARGEST = {"notebook": 200_000_000, "python": 5_000_000}
_LARGEST_OTHER = 300_000
"""Beyond this, JSON is data and not a config."""


class Files(Mapping[str, str]):
    """Text by path, read on each use. It lists the files to check, and also holds the others of their project."""

    def __init__(
        self, paths: Sequence[Path], root: Path, exclude: Sequence[str] = (), exclude_from: Path | None = None
    ):
        """A relative path counts from `root`. `exclude` is in the syntax of `.gitignore`."""
        self.root = root.absolute()
        self._roots = {self.root.resolve()}
        self._digests: dict[str, str] = {}
        self._exists: dict[str, bool] = {}
        excluded = [((exclude_from or self.root).resolve(), _spec(exclude))] if exclude else []
        listed: list[Path] = []
        for path in (Path(os.path.normpath(self.root / path)) for path in paths):
            if not path.exists():
                raise TriageError(f"{self._name(path)}: no such file or folder")
            self._roots.add((path if path.is_dir() else path.parent).resolve())
            if path.is_dir():
                listed += _walk(path, [*excluded, *_ignored_above(path)])
            elif kind_of(path.name) is None:
                raise TriageError(f"{self._name(path)}: not Python, a notebook, YAML, JSON or a shell script")
            elif not _is_ignored(path.resolve(), "", excluded):
                listed.append(path)
        self._listed = list(dict.fromkeys(map(self._name, listed)))
        self._exists |= dict.fromkeys(self._listed, True)

    def __iter__(self) -> Iterator[str]:
        return iter(self._listed)

    def __len__(self) -> int:
        return len(self._listed)

    def __contains__(self, name: object) -> bool:
        if isinstance(name, str) and name not in self._exists:
            is_source = os.path.isfile(os.path.join(self.root, name)) and kind_of(name) is not None  # noqa: PTH113, PTH118
            self._exists[name] = is_source and not self._roots.isdisjoint((self.root / name).resolve().parents)
        return isinstance(name, str) and self._exists[name]

    def __getitem__(self, name: str) -> str:
        """Raises ValueError for a file that can't be read."""
        if name not in self:
            raise KeyError(name)
        try:
            if (self.root / name).stat().st_size > _LARGEST.get(kind_of(name) or "", _LARGEST_OTHER):
                raise ValueError("too large")
            data = (self.root / name).read_bytes()
            text = data.decode(encoding_of(name, data))
        except OSError as error:
            raise ValueError(error.strerror) from None
        except (UnicodeError, SyntaxError):
            raise ValueError("not UTF-8 or UTF-16 text") from None
        self._digests.setdefault(name, _digest(data))
        return text

    def encoded(self, name: str, text: str) -> bytes:
        """New contents for a file, in its own encoding. Refuses one that has changed since it was read."""
        data = (self.root / name).read_bytes()
        if self._digests.get(name) != _digest(data):
            raise TriageError(f"{name} changed while it was being checked, so nothing was written")
        return text.encode(encoding_of(name, data))

    def _name(self, path: Path) -> str:
        return str(path.relative_to(self.root) if path.is_relative_to(self.root) else path)


def write(contents: Mapping[Path, bytes]) -> None:
    """Each file is replaced in one step and keeps its mode. None is replaced until all have been written out."""
    staged: dict[Path, Path] = {}
    try:
        for path, data in ((path.resolve(), data) for path, data in contents.items()):
            mode = stat.S_IMODE(path.stat().st_mode)
            if not os.access(path, os.W_OK):
                raise TriageError(f"{path} is read-only, so nothing was written")
            handle, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.", suffix=".tmp")
            staged[path] = Path(name)
            with os.fdopen(handle, "wb") as file:
                file.write(data)
            staged[path].chmod(mode)
        for path, scratch in staged.items():
            scratch.replace(path)
    finally:
        for scratch in staged.values():
            scratch.unlink(missing_ok=True)


def _digest(data: bytes) -> str:
    return f"{len(data)} {zlib.crc32(data)}"


def encoding_of(name: str, data: bytes) -> str:
    """One that keeps a byte order mark as a character."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16-le" if data.startswith(codecs.BOM_UTF16_LE) else "utf-16-be"
    declared = tokenize.detect_encoding(io.BytesIO(data).readline)[0] if name.endswith(".py") else "utf-8"
    return declared.removesuffix("-sig")


_Rules = list[tuple[Path, "GitIgnoreSpec"]]


def _spec(lines: Sequence[str]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    def is_valid(line: str) -> bool:
        try:
            GitIgnoreSpec.from_lines([line])
        except ValueError:
            return False
        return True

    return GitIgnoreSpec.from_lines(filter(is_valid, lines))


def _gitignore(folder: Path) -> _Rules:
    try:
        return [(folder.resolve(), _spec((folder / ".gitignore").read_text("utf-8-sig", "replace").splitlines()))]
    except OSError:
        return []


def _ignored_above(folder: Path) -> _Rules:
    """The repository's rules from above a folder. A folder that is asked for by name is checked though ignored."""
    parents = list(folder.resolve().parents)
    top = next((n for n, parent in enumerate([folder, *parents]) if (parent / ".git").exists()), 0)
    rules = [rule for parent in reversed(parents[:top]) for rule in _gitignore(parent)]
    return [] if _is_ignored(folder.resolve(), "/", rules) else rules


def _is_ignored(path: Path, suffix: str, rules: _Rules) -> bool:
    verdicts = (
        spec.check_file(f"{path.relative_to(base)}{suffix}").include
        for base, spec in reversed(rules)
        if path.is_relative_to(base)
    )
    return bool(next((verdict for verdict in verdicts if verdict is not None), False))


def _walk(folder: Path, rules: _Rules) -> Iterator[Path]:
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        return
    rules, real = [*rules, *_gitignore(folder)], folder.resolve()
    for entry in entries:
        path = folder / entry.name
        if entry.is_dir(follow_symlinks=False):
            is_environment = any(os.path.exists(path / name) for name in ("pyvenv.cfg", "conda-meta"))  # noqa: PTH110
            is_left_out = entry.name.startswith(".") or entry.name in _NEVER or is_environment
            yield from () if is_left_out or _is_ignored(real / entry.name, "/", rules) else _walk(path, rules)
        elif (
            kind_of(entry.name)
            and entry.is_file(follow_symlinks=False)
            and not _is_ignored(real / entry.name, "", rules)
        ):
            yield path

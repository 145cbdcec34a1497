"""Python environments for repros: built in the cache, or the user's own."""

import json
import shutil
import subprocess
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from packaging.utils import canonicalize_name

from triage.errors import TriageError
from triage.files import digest, write_atomically
from triage.settings import Settings
from triage.verify import uv
from triage.verify.observer import Observer
from triage.verify.resolutions import Stack
from triage.verify.result import NotRun

_FORMAT = 1
_READY = "ready.json"
_LARGE_DOWNLOAD = 150 << 20
_UNPACKED_PER_BYTE = 4
_DESCRIBE = """
import importlib.metadata, json, sys
found = [(item.metadata["Name"], item.version) for item in importlib.metadata.distributions()]
print(json.dumps({"paths": [sys.prefix, sys.base_prefix, *sys.path], "versions": found[::-1]}))
"""


@dataclass(frozen=True)
class Environment:
    python: Path
    versions: Mapping[str, str]
    readable: tuple[Path, ...]
    """What the sandbox must show for this interpreter to work."""
    owned: tuple[Path, ...] = ()
    """The folders that are ours to write bytecode to."""


def build(stack: Stack, settings: Settings, observer: Observer) -> Environment:
    base = _layer(stack.base, None, settings, observer) if stack.base else None
    top = _layer(stack.top, base, settings, observer)
    layers = (top, base) if base else (top,)
    python = top / "bin" / "python"
    return Environment(python, stack.versions, (*layers, *_interpreter_folders(python)), owned=layers)


def existing(python: Path) -> Environment:
    """The user's own environment, given by its interpreter or its folder. Nothing is written to it."""
    python = python / "bin" / "python" if python.is_dir() else python
    if not python.exists() and (on_path := shutil.which(python.name)) and python.parent == Path.cwd():
        python = Path(on_path)
    try:
        done = subprocess.run([python, "-IBc", _DESCRIBE], capture_output=True, check=True, timeout=60)
        found = json.loads(done.stdout.splitlines()[-1])
    except (OSError, subprocess.SubprocessError, ValueError, IndexError):
        raise TriageError(f"{python} is not a working Python 3.8 or later") from None
    # An editable install can put a whole home folder on the path.
    paths = [path for path in map(Path, found["paths"]) if path.exists() and not Path.home().is_relative_to(path)]
    versions = {str(canonicalize_name(name)): version for name, version in found["versions"] if name}
    return Environment(python, versions, (*paths, *_interpreter_folders(python)))


def compile_bytecode(environment: Environment, sources: Iterable[str]) -> None:
    """Compile what a run imported: the sandbox cannot write it, and most of each package is never used."""
    paths = {Path(source).resolve() for source in sources}
    owned = [folder.resolve() for folder in environment.owned]
    ours = [str(path) for path in paths if any(path.is_relative_to(folder) for folder in owned)]
    if ours:
        command = [str(environment.python), "-IS", "-m", "compileall", "-qq", "-i", "-"]
        subprocess.run(command, input="\n".join(ours), text=True, capture_output=True, check=False)


def _layer(resolution: uv.Resolution, base: Path | None, settings: Settings, observer: Observer) -> Path:
    """A virtual environment that counts only once its marker, which is written last, exists."""
    from filelock import FileLock

    folder = settings.cache_dir / "environments" / digest(_FORMAT, resolution.versions, base)
    if _is_ready(folder):
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if _is_ready(folder):
            return folder
        shutil.rmtree(folder, ignore_errors=True)
        _make_room(resolution, settings, observer)
        observer.progress(f"Installing {len(resolution.versions)} packages")
        try:
            uv.create(folder, resolution, settings)
            if base:
                (_site_packages(folder) / "base.pth").write_text(f"{_site_packages(base)}\n")
            write_atomically(folder / _READY, json.dumps({"format": _FORMAT, "versions": resolution.versions}))
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
    return folder


def _is_ready(folder: Path) -> bool:
    return (folder / _READY).exists() and (folder / "bin" / "python").exists()


def _make_room(resolution: uv.Resolution, settings: Settings, observer: Observer) -> None:
    needed, free = resolution.size * _UNPACKED_PER_BYTE, shutil.disk_usage(settings.cache_dir).free
    if needed > free:
        raise NotRun(
            f"The environment needs about {needed >> 20} MB in {settings.cache_dir}, which has {free >> 20} MB free. "
            "Set TRIAGE_CACHE_DIR to a larger disk."
        )
    if resolution.size >= _LARGE_DOWNLOAD and not settings.offline:
        download = f"up to {resolution.size >> 20} MB into {settings.cache_dir} ({free >> 30} GB free)"
        if not observer.confirm(f"Download {download}"):
            raise NotRun(f"The download of {download} was declined.")


def _site_packages(folder: Path) -> Path:
    return folder / "lib" / f"python{uv.PYTHON}" / "site-packages"


def _interpreter_folders(python: Path) -> list[Path]:
    """The prefix of each link on the way to the real interpreter."""
    folders = []
    while python.is_symlink():
        python = python.parent / python.readlink()
        folders.append(python.parent.parent)
    folders.append(python.resolve().parent.parent)
    return [folder for folder in folders if not Path.home().is_relative_to(folder)]

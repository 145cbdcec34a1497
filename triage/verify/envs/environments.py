"""Python environments for repros: built in the cache, or the user's own."""

import contextlib
import json
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from triage.files import digest, write_atomically
from triage.settings import Settings
from triage.verify.envs import bytecode, cache, uv
from triage.verify.envs.checkouts import editable_projects
from triage.verify.envs.choose import nearest
from triage.verify.envs.resolutions import Stack
from triage.verify.observer import SILENT, Observer
from triage.verify.result import NotRun
from triage.workspace.interpreter import describe

_FORMAT = 1
_LARGE_DOWNLOAD = 150 << 20
_UNPACKED_PER_BYTE = 4


@dataclass(frozen=True)
class Environment:
    python: Path
    versions: Mapping[str, str]
    readable: tuple[Path, ...]
    """What the sandbox must show for this interpreter to work."""
    owned: tuple[Path, ...] = ()
    """The folders that are ours to write bytecode to."""
    paths: tuple[Path, ...] = ()
    """For the user's own environment, the folders that it imports from."""


@contextlib.contextmanager
def built(stack: Stack, settings: Settings, observer: Observer, rationed: bool = False) -> Iterator[Environment]:
    """The environment, safe from eviction until the block ends. A `rationed` one may raise TooManyBuilds."""
    layers: list[Path] = []
    with contextlib.ExitStack() as leases:
        for resolution in (stack.base, stack.top) if stack.base else (stack.top,):
            base = layers[0] if layers else None
            folder = settings.cache_dir / "environments" / digest(resolution.versions, base, _FORMAT)
            leases.enter_context(cache.in_use(folder))
            with cache.being_built(folder):
                if not _is_whole(folder, resolution, settings):
                    if rationed:  # Once, and before a base is built, since that may be another torch.
                        cache.count_build(settings)
                        rationed = False
                    _build(folder, resolution, base, settings, observer)
            (folder / cache.READY).touch()
            layers.append(folder)
        python = layers[-1] / "bin" / "python"
        yield Environment(python, stack.versions, (*layers, *_interpreter_folders(python)), owned=tuple(layers))


def existing(python: Path) -> Environment:
    """The user's own environment, given by its interpreter or its folder. Nothing is written to it."""
    python = python / "bin" / "python" if python.is_dir() else python
    if not python.exists() and (on_path := shutil.which(python.name)) and python.parent == Path.cwd():
        python = Path(on_path)
    installed = describe(python, isolated=True)
    found = (*installed.paths, *editable_projects(installed.paths))
    # An editable install can put a whole home folder on the path.
    paths = tuple(path for path in found if path.exists() and not Path.home().is_relative_to(path))
    return Environment(python, installed.versions, (*paths, *_interpreter_folders(python)), paths=paths)


@contextlib.contextmanager
def overlay(wheels: Mapping[str, str], python: Path, settings: Settings, observer: Observer = SILENT) -> Iterator[Path]:
    """A cached folder that holds these releases for `python`, to put first on PYTHONPATH. Raises NotRun.

    Nothing is written to the interpreter's own environment.
    """
    real = python.resolve()
    folder = settings.cache_dir / "environments" / digest(wheels, real, real.stat().st_mtime, _FORMAT)
    with cache.in_use(folder):
        with cache.being_built(folder):
            if cache.recorded_size(folder) != sum(cache.file_sizes(folder / "lib")):
                sizes = (nearest(name, "", version, settings).size or 0 for name, version in wheels.items())
                resolution = uv.Resolution(wheels, sum(sizes))
                with _building(folder, resolution, settings, observer):
                    (folder / "lib").mkdir(parents=True)
                    if wheels:
                        uv.install(resolution, python, settings, target=folder / "lib")
        (folder / cache.READY).touch()
        yield folder / "lib"


def _is_whole(folder: Path, resolution: uv.Resolution, settings: Settings) -> bool:
    """An environment counts only if its marker, which is written last, still agrees with its files."""
    recorded = cache.recorded_size(folder)
    if recorded is None or not (folder / "bin" / "python").exists():
        return False
    if recorded == sum(cache.file_sizes(folder / "lib")):
        return True
    # The files are hard links, so uv's copies may be damaged too.
    uv.forget(list(resolution.versions), settings)
    return False


def _build(folder: Path, resolution: uv.Resolution, base: Path | None, settings: Settings, observer: Observer) -> None:
    with _building(folder, resolution, settings, observer):
        uv.create(folder, resolution, settings)
        if base:
            (_site_packages(folder) / "base.pth").write_text(f"{_site_packages(base)}\n")
        bytecode.borrow(_site_packages(folder), map(_site_packages, cache.recently_used(settings.cache_dir)))


@contextlib.contextmanager
def _building(folder: Path, resolution: uv.Resolution, settings: Settings, observer: Observer) -> Iterator[None]:
    """The block fills the folder, which is then marked as ready, or removed if the block fails."""
    cache.discard(folder)
    _make_room(resolution, settings, observer)
    observer.progress(f"Installing {len(resolution.versions)} packages")
    try:
        yield
        marker = {"format": _FORMAT, "versions": resolution.versions, "size": sum(cache.file_sizes(folder / "lib"))}
        write_atomically(folder / cache.READY, json.dumps(marker))
    except BaseException:
        cache.discard(folder)
        raise
    cache.evict(settings)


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

"""Keeping a rehearsal's writes in the scratch folder.

This guards the user's files against the side effects of their own script. It is no defence against hostile code: the
network, the variables and every readable file are still there, as the script needs them.
"""

import contextlib
import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from triage.fix.scratch import Scratch, entries

UNPROTECTED = (
    "Your command will run in a copy of the project, but nothing stops it from writing outside that copy: to absolute "
    "paths, or through the links to large files and folders. Pushes and trackers are still switched off"
)
_GPU_DEVICES = ("nvidia*", "dxg", "kfd", "dri")
_CACHE_VARIABLES = (
    *("HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_DATASETS_CACHE", "HF_MODULES_CACHE", "HF_XET_CACHE"),
    *("TRANSFORMERS_CACHE", "TORCH_HOME", "NLTK_DATA"),
)
_IN_HF_HOME = ("hub", "datasets", "modules", "xet", "assets", "evaluate", "metrics")
_WORKING_FOLDERS = (
    *("IPYTHONDIR", "JUPYTER_RUNTIME_DIR", "MPLCONFIGDIR", "TRITON_CACHE_DIR", "TORCH_EXTENSIONS_DIR"),
    *("NUMBA_CACHE_DIR", "WANDB_CACHE_DIR", "WANDB_CONFIG_DIR", "WANDB_DATA_DIR", "TRACKIO_DIR"),
)
_SWITCHED_OFF = {
    **{"WANDB_MODE": "disabled", "SWANLAB_MODE": "disabled", "COMET_START_ONLINE": "0", "COMET_MODE": "offline"},
    **{"NEPTUNE_MODE": "debug", "CLEARML_OFFLINE_MODE": "1", "HF_HUB_DISABLE_TELEMETRY": "1"},
    **{"TORCHDYNAMO_DISABLE": "1", "TORCH_COMPILE_DISABLE": "1", "MPLBACKEND": "Agg", "PYTHONUNBUFFERED": "1"},
}
_HUGE_PAGES = {"THP_MEM_ALLOC_ENABLE": "1"}
"""For torch's allocator. Without them, page faults on the logits take a fifth of a rehearsal on a CPU."""


def has_gpu() -> bool:
    is_hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    return not is_hidden and any(any(Path("/dev").glob(name)) for name in ("nvidia[0-9]*", "dxg", "kfd"))


def variables(scratch: Scratch) -> dict[str, str]:
    folders = {name: str(scratch.kept / name.lower()) for name in _WORKING_FOLDERS}
    for folder in folders.values():
        Path(folder).mkdir(exist_ok=True)
    return {**folders, **_SWITCHED_OFF, **_HUGE_PAGES, "MLFLOW_TRACKING_URI": f"sqlite:///{scratch.kept}/mlflow.db"}


def bubblewrap(scratch: Scratch, root: Path, writable: Iterable[Path], readable: Iterable[Path]) -> list[str]:
    """The copy is mounted at the project's own path, so absolute paths and editable installs lead to it.

    Each `writable` folder gets a stand-in that shows its entries and keeps new ones in the scratch folder.
    """
    command = [shutil.which("bwrap") or "bwrap", "--unshare-pid", "--unshare-ipc", "--die-with-parent"]
    command += ["--cap-drop", "ALL"]
    for entry in entries(Path("/")):
        if entry.is_symlink():
            command += ["--symlink", str(Path(entry.path).readlink()), entry.path]
        elif entry.name not in ("proc", "dev"):
            command += ["--ro-bind-try", entry.path, entry.path]
    command += ["--proc", "/proc", "--dev", "/dev"]
    for device in (device for name in _GPU_DEVICES for device in Path("/dev").glob(name)):
        command += ["--dev-bind", str(device), str(device)]
    caches = list(_caches())
    stand_ins = {scratch.folder.parent, Path("/tmp").resolve(), *writable} - {root, Path("/")}
    targets = [root, scratch.folder, *caches, *stand_ins, *readable]
    mounts = [(root, ["--bind", str(scratch.copy_of(root)), str(root)])]
    mounts += [(cache, ["--bind", str(cache), str(cache)]) for cache in caches if not cache.is_relative_to(root)]
    for number, folder in enumerate(sorted(stand_ins)):
        if not folder.is_relative_to(root):
            mounts += _stand_in(scratch, folder, scratch.work / f"outside-{number}", targets)
    inside = ["--tmpfs", str(scratch.folder), "--ro-bind", "/", str(scratch.host)]
    inside += [word for folder in (scratch.work, scratch.kept) for word in ("--bind", str(folder), str(folder))]
    mounts += [(scratch.folder, inside)]
    mounts += [(cache, _over_copy(scratch, root, cache)) for cache in caches if cache.is_relative_to(root)]
    # Outer folders go first, and at one path a read-only view gives way to what is meant to be there.
    mounts.sort(key=lambda mount: (len(mount[0].parts), mount[1][0] != "--ro-bind"))
    command += [word for _, words in mounts for word in words]
    return [*command, *([] if os.access("/", os.W_OK) else ["--remount-ro", "/"]), "--chdir", str(root), "--"]


def _stand_in(scratch: Scratch, folder: Path, place: Path, targets: list[Path]) -> list[tuple[Path, list[str]]]:
    """An entry that something is mounted under stays a folder, since a link would change the paths beneath it."""
    place.mkdir()
    mounts = [(folder, ["--bind", str(place), str(folder)])]
    for real in (Path(entry.path) for entry in entries(folder)):
        if any(target.is_relative_to(real) for target in targets) and not real.is_symlink():
            mounts.append((real, ["--ro-bind", str(real), str(real)]))
        else:
            scratch.link(real, place / real.name)
    return mounts


def _over_copy(scratch: Scratch, root: Path, cache: Path) -> list[str]:
    for folder in reversed([cache, *(parent for parent in cache.parents if parent.is_relative_to(root))]):
        if (at := scratch.copy_of(folder)).is_symlink():
            at.unlink()
            at.mkdir()
            for entry in entries(folder):
                scratch.link(Path(entry.path), at / entry.name)
    return ["--bind", str(cache), str(cache)]


def _caches() -> Iterator[Path]:
    """Where downloads go. The Hub's token, which lies beside them, stays read-only."""
    base = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser()
    home = Path(os.environ.get("HF_HOME") or base / "huggingface").expanduser()
    named = (Path(value).expanduser() for name in _CACHE_VARIABLES if (value := os.environ.get(name)))
    for folder in dict.fromkeys([*(home / name for name in _IN_HF_HOME), base / "torch", *named]):
        with contextlib.suppress(OSError):
            if folder.is_absolute() and os.pathsep not in str(folder):
                folder.mkdir(parents=True, exist_ok=True)
                yield folder.resolve()

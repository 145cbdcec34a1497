"""What turns a job into a rehearsal. The probe loads it inside the user's interpreter (Python 3.9 or later).

It needs nothing from triage. Each module patches one library when the job imports it, and writes records that
`triage.fix.rehearse` reads. docs/fix.md lists what is changed.
"""

from __future__ import annotations

import atexit
import gc
import os
import sys
from importlib import import_module

from . import files, session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_PATCHES = (
    ("torch", "files.in_torch"),
    ("torch", "hardware.in_torch"),
    ("torch", "loops.in_torch"),
    ("torch", "layers.in_torch"),
    ("safetensors.torch", "files.in_safetensors"),
    ("transformers.modeling_utils", "models.in_transformers"),
    ("transformers.generation.utils", "loops.in_generation"),
    ("transformers.training_args", "hardware.in_arguments"),
    ("transformers.trainer", "trainer.in_trainer"),
    ("transformers.trainer_callback", "trainer.in_callbacks"),
    ("transformers.utils.notebook", "trainer.in_notebook"),
    ("transformers.trainer_callback", "trackers.in_callbacks"),
    ("transformers.utils.hub", "hub.in_transformers"),
    ("huggingface_hub.hf_api", "hub.in_api"),
    ("huggingface_hub._login", "hub.in_login"),
    ("datasets.arrow_dataset", "tables.in_dataset"),
    ("datasets.load", "tables.in_loading"),
    ("pandas", "tables.in_pandas"),
    ("datasets", "hub.in_datasets"),
    ("accelerate.accelerator", "trackers.in_accelerate"),
    ("urllib3", "uploads.in_urllib3"),
    ("urllib.request", "uploads.in_urllib"),
    ("httpx", "uploads.in_httpx"),
    ("httpx2", "uploads.in_httpx"),
    ("wandb", "trackers.in_wandb"),
    ("mlflow", "trackers.in_mlflow"),
    ("IPython.core.interactiveshell", "cells.in_shell"),
)


def install(probe: Any) -> None:
    session.probe = probe
    # A rehearsal is mostly imports, whose objects never become garbage.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    _keep_bytecode()
    files.watch()
    probe.exceptions.listeners.append(lambda error: import_module(f"{__name__}.inspection").inspect(error))
    for library, patch in _PATCHES:
        probe.after_import(library, lambda module, patch=patch: _apply(patch, module))


def _apply(patch: str, module: Any) -> None:
    name, function = patch.split(".")
    try:
        getattr(import_module(f"{__name__}.{name}"), function)(module)
    except Exception as error:
        if name not in ("hub", "trackers", "uploads"):
            raise
        session.give_up(f"uploads through {module.__name__} could not be switched off ({type(error).__name__})")


def _keep_bytecode() -> None:
    """The environment is read-only here, so one that was installed without bytecode would be compiled every time."""
    folders = (os.path.join(entry, "torch", "nn") for entry in sys.path)
    folder = next(filter(os.path.isdir, folders), None)
    if folder and not os.path.isdir(os.path.join(folder, "__pycache__")) and not sys.pycache_prefix:
        sys.pycache_prefix, sys.dont_write_bytecode = os.path.join(session.KEPT, "bytecode"), False

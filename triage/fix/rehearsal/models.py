"""Loading a small model in place of the real one.

A checkpoint with random weights is written from the shrunk config, and the library's own `from_pretrained` loads it.
So the user's keywords, the choice of head and the dtype behave as they do with the real checkpoint.
"""

from __future__ import annotations

import copy
import hashlib
import inspect
import os
import shutil
import sys
import tempfile
from typing import TYPE_CHECKING, Any

from . import configs, hardware, session
from .patching import Call, wrap

if TYPE_CHECKING:
    from .patching import Steps

_NAME = "pretrained_model_name_or_path"
_WHERE = ("cache_dir", "local_files_only", "revision", "subfolder", "token")
_OF_THE_REAL_FILES = ("revision", "subfolder", "variant", "use_safetensors", "_commit_hash", "force_download")
_WEIGHTS = (".safetensors", ".bin")
_SMALL_FILES = 64 << 20
_LARGE = 150_000_000
_LARGEST_BUILT = 600_000_000
_loading = 0


def in_transformers(module: Any) -> None:
    wrap(module.PreTrainedModel, "from_pretrained", _from_pretrained)
    wrap(module.PreTrainedModel, "__init__", _from_scratch)


def _from_scratch(call: Call) -> None:
    config = call.get(1, "config")
    if not _loading and "real-weights" not in session.MODES and configs.parameters_of(config) > _LARGE:
        real = _sizes(config)
        if configs.shrink(config):
            session.record(
                "shrunk", name=type(call.args[0]).__name__, present=True, **real, width=configs.width_of(config)
            )


def _from_pretrained(call: Call) -> Steps:
    global _loading
    name = call.get(1, _NAME)
    hardware.in_loading(call.kwargs)
    _loading += 1
    try:
        is_replaced = name is not None and "real-weights" not in session.MODES and _replace(call, str(name))
        yield
    finally:
        _loading -= 1
    model = call.result[0] if isinstance(call.result, tuple) else call.result
    if is_replaced:  # peft and trl find the base model and its tokenizer by this name.
        model.name_or_path = model.config.name_or_path = str(name)
    session.record("model", **describe(model))


def describe(model: Any) -> dict[str, Any]:
    model = model.get_base_model() if hasattr(model, "get_base_model") else model
    config = getattr(model, "config", None)
    kinds = ("Linear", "Conv1D")
    linear = [name for name, layer in model.named_modules() if type(layer).__name__.startswith(kinds)]
    inner = [name.split(".") for name in linear if any(part.isdecimal() for part in name.split("."))]
    return {
        "type": type(model).__name__,
        "model_type": getattr(config, "model_type", ""),
        "vocabulary": getattr(config, "vocab_size", None),
        "positions": getattr(config, "max_position_embeddings", None),
        "classes": getattr(config, "num_labels", None),
        "problem": getattr(config, "problem_type", None),
        "seq2seq": bool(getattr(config, "is_encoder_decoder", False)),
        "parameters": list(inspect.signature(model.forward).parameters),
        "linear": list(dict.fromkeys(parts[-1] for parts in inner)),
    }


def _replace(call: Call, name: str) -> bool:
    kind, given = call.args[0], call.kwargs.get("config")
    where = {key: call.kwargs[key] for key in _WHERE if call.kwargs.get(key) is not None}
    size = _local_size(os.path.join(name, where.get("subfolder", "")))
    if (size and size < _SMALL_FILES) or call.kwargs.get("gguf_file"):
        return False
    try:
        config_class: Any = type(given) if hasattr(given, "to_dict") else kind.config_class
        stored = config_class.from_pretrained(name, **where)
    except Exception:  # The real call meets the same error, and raises it as the user would see it.
        return False
    real = _sizes(stored)
    if not configs.shrink(stored) and size is not None:
        return False
    present = bool(size) or _is_cached(name, where)
    session.record("shrunk", name=name, present=present, empty=size == 0, **real, width=configs.width_of(stored))
    if vars(stored).pop("quantization_config", None):
        session.left_out("quantisation")
    try:
        folder = _checkpoint(kind, stored, name, where)
    except Exception as error:
        session.give_up(f"{name} could not be built small ({type(error).__name__})")
    if hasattr(given, "to_dict"):
        call.kwargs["config"] = copy.deepcopy(given)
        vars(call.kwargs["config"]).pop("quantization_config", None)
        configs.shrink(call.kwargs["config"])
    else:
        call.kwargs.pop("config", None)
    for key in _OF_THE_REAL_FILES:
        call.kwargs.pop(key, None)
    call.set(1, _NAME, folder)
    return True


def _sizes(config: Any) -> dict[str, int]:
    return {"parameters": configs.parameters_of(config), "real_width": configs.width_of(config)}


def _local_size(folder: str) -> int | None:
    """Of the weights in a folder. None for a name on the Hub."""
    if not os.path.isdir(folder):
        return None
    names = (name for name in os.listdir(folder) if name.endswith(_WEIGHTS) and "model" in name)
    return sum(os.path.getsize(os.path.join(folder, name)) for name in names)


def _is_cached(name: str, where: dict[str, Any]) -> bool:
    return bool(_local_size(os.path.dirname(_file(name, "config.json", where) or "")))


def _file(name: str, file: str, where: dict[str, Any]) -> str | None:
    try:
        found: str = sys.modules["transformers.utils.hub"].cached_file(name, file, **where)
    except OSError:
        return None
    return found


def _checkpoint(kind: Any, config: Any, name: str, where: dict[str, Any]) -> str:
    """Written once for all rehearsals and ranks."""
    folder = os.path.join(session.KEPT, hashlib.sha256(f"{name}{config.to_json_string()}".encode()).hexdigest()[:16])
    if os.path.isdir(folder):
        return folder
    torch, transformers = sys.modules["torch"], sys.modules["transformers"]
    saved_as: Any = getattr(transformers, (config.architectures or [""])[0], None)
    if getattr(saved_as, "config_class", None) is not type(config):
        is_stock = kind.__module__.startswith(("transformers.", "transformers_modules."))
        saved_as = kind if is_stock else transformers.MODEL_MAPPING.get(type(config), kind)
    if configs.parameters_of(config) > _LARGEST_BUILT:
        raise MemoryError
    dtype = vars(config).get("dtype") or vars(config).get("torch_dtype")
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        model = saved_as(copy.deepcopy(config))
    model.to(getattr(torch, dtype) if isinstance(dtype, str) else dtype or torch.float32)
    model.generation_config = transformers.GenerationConfig()
    scratch = tempfile.mkdtemp(dir=session.KEPT)
    model.save_pretrained(scratch)
    config.save_pretrained(scratch)
    generation, real = os.path.join(scratch, "generation_config.json"), _file(name, "generation_config.json", where)
    if real:
        shutil.copyfile(real, generation)
    elif os.path.exists(generation):
        os.unlink(generation)
    try:
        os.rename(scratch, folder)
    except OSError:  # Another rank was first.
        shutil.rmtree(scratch)
    return folder

"""What a repair is told about one live value: its form, its keys and its parameters, and never the data's text."""

from __future__ import annotations

import contextlib
import enum
import inspect
import itertools
import numbers
import os
import re
import sys
from collections import Counter
from collections.abc import Mapping
from typing import Any

from . import session

_MOST_KEYS = 200
_MOST_ITEMS = 100_000
_NUMERAL = re.compile(r"\s*[-+]?(\d{1,9}\.?\d{0,9}|\.\d{1,9})([eE][-+]?\d{1,2})?\s*")
_PURE_FUNCTIONS = (len, int, float, str, list, min, max, round, vars, os.path.join, os.getenv)
_COMPUTING = {"torch.Module", "transformers.PreTrainedTokenizerBase", "transformers.Pipeline"}
_IMPURE = re.compile(r".*_|set_.*|.*(backward|save|load|seed|tofile|dump|shuffle).*")


def is_pure(function: Any) -> bool:
    """Whether calling it only computes a value."""
    if any(function is known for known in _PURE_FUNCTIONS):
        return True
    if _COMPUTING & _lineage(function):
        return True
    name, owner = getattr(function, "__name__", ""), getattr(function, "__self__", None)
    if isinstance(owner, Mapping):
        return name in ("get", "to", "items", "keys", "values")
    if str(getattr(function, "__module__", "")).startswith("sklearn.metrics") or name in ("decode", "batch_decode"):
        return True
    is_of_arrays = getattr(function, "__module__", "") in ("torch", "torch.nn.functional", "numpy")
    is_of_arrays |= bool({"torch.Tensor", "numpy.ndarray"} & _lineage(owner)) or name == "tolist"
    return is_of_arrays and not _IMPURE.fullmatch(name)


def described(value: Any) -> dict[str, Any]:
    found: dict[str, Any] = {"type": type(value).__name__, "classes": sorted(_lineage(value))}
    for part in (_scalar, _array, _sequence, _keys, _parameters):
        with contextlib.suppress(Exception):
            found.update(part(value))
    return found


def _lineage(value: Any) -> set[str]:
    found: set[str] = sys.modules[f"{session.probe.__name__}.objects"].lineage(value)
    return found


def _scalar(value: Any) -> dict[str, Any]:
    if isinstance(value, str):
        return {"numeral": value.strip()} if _NUMERAL.fullmatch(value) else {}
    return {"number": float(value)} if isinstance(value, numbers.Real) else {}


def _array(value: Any) -> dict[str, Any]:
    if not {"torch.Tensor", "numpy.ndarray", "pandas.Series"} & _lineage(value):
        return {}
    found = {"shape": list(value.shape), "dtype": str(value.dtype).removeprefix("torch.")}
    is_read = "int" in found["dtype"] and all(value.shape) and not getattr(value, "is_cuda", False)
    return {**found, "low": int(value.min()), "high": int(value.max())} if is_read else found


def _sequence(value: Any) -> dict[str, Any]:
    if not isinstance(value, (list, tuple)) and type(value).__name__ not in ("Column", "Series"):
        return {}
    leaf, depth = next(iter(value), None), 1
    while isinstance(leaf, (list, tuple)) and leaf and depth < 4:
        leaf, depth = leaf[0], depth + 1
    is_lazy = type(value).__name__ == "Column"  # Each item would be read from disk.
    kinds = Counter(type(item).__name__ for item in itertools.islice(value, 1000 if is_lazy else _MOST_ITEMS))
    blanks = kinds["NoneType"] + kinds["float"] + kinds["NAType"] if kinds["str"] else 0
    return {"length": len(value), "blanks": blanks, "depth": depth, "leaf": described(leaf) if depth < 4 else {}}


def _keys(value: Any) -> dict[str, Any]:
    classes, kinds = _lineage(value), {}
    if isinstance(value, enum.EnumMeta):
        return {"keys": dict.fromkeys(value.__members__, "")}
    if "datasets.LazyDict" in classes:
        kinds = dict.fromkeys(value.keys(), "")
    elif isinstance(value, Mapping) and len(value) <= _MOST_KEYS:
        kinds = {key: type(item).__name__ for key, item in value.items()}
    elif "pandas.DataFrame" in classes:
        kinds = {name: str(kind) for name, kind in value.dtypes.items()}
    elif "pandas.Series" in classes and len(value) <= _MOST_KEYS:
        kinds = dict.fromkeys(value.index, "")
    elif classes & {"datasets.Dataset", "datasets.IterableDataset"}:
        kinds = dict.fromkeys(value.column_names, "")
    else:
        return {}
    is_name = sys.modules[f"{session.probe.__name__}.values"].is_name
    keys = {key: kind for key, kind in kinds.items() if type(key) is str and is_name(key.strip("\ufeff "))}
    return {"keys": keys, "key_types": sorted({type(key).__name__ for key in kinds})}


def _parameters(value: Any) -> dict[str, Any]:
    if not callable(value):
        return {}
    if hasattr(type(value), "get_base_model"):
        value = value.get_base_model()
    parameters = inspect.signature(value.forward if "torch.Module" in _lineage(value) else value).parameters.values()
    named = [item for item in parameters if item.kind not in (item.VAR_POSITIONAL, item.VAR_KEYWORD)]
    required = [item.name for item in named if item.default is item.empty]
    return {"parameters": [item.name for item in named], "required": required}

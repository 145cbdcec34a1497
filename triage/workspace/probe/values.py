"""Summaries of values: their types, sizes and gaps, and never their text. docs/run.md lists the fields."""

from __future__ import annotations

import sys

from . import tokenizers
from .objects import attributes, lineage, package_of, parameters

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection
    from typing import Any

    Summary = dict[str, Any]

_DEPTH = 3
_MOST_KEYS = 40
_MOST_ROWS = 2000
_LARGEST_SCANNED = 4_000_000
_CONFIG = ("vocab_size", "num_labels", "max_position_embeddings", "n_positions", "hidden_size", "pad_token_id")


class Summariser:
    """One for each crash, so that the work and the size of the record are bounded whatever the job holds."""

    def __init__(self) -> None:
        self.values_left = 3000
        self.elements_left = 3_000_000

    def summary(self, value: Any, used: Collection[str] = (), depth: int = _DEPTH) -> Summary:
        """`used` names the attributes that the frame's code mentions. No others are followed."""
        found: Summary = {"type": type(value).__name__}
        self.values_left -= 1
        if self.values_left > 0:
            try:
                found.update(self._details(value, used, depth))
            except Exception:  # An object that is half built, as one in a failing `__init__` is.
                return found
        return found

    def _details(self, value: Any, used: Collection[str], depth: int) -> Summary:
        kind = type(value)
        if kind in (int, bool):
            return {"number": int(value)} if abs(value) < 1 << 63 else {}
        if kind is float:
            return {"nan": int(value != value)}
        if kind in (str, bytes, set):
            return {"length": len(value)}
        classes = lineage(value)
        if "torch.Tensor" in classes:
            return _tensor(value)
        if kind is getattr(sys.modules.get("numpy"), "ndarray", None):
            return {"shape": value.shape, "dtype": value.dtype.name}
        if issubclass(kind, (list, tuple)):
            base: Any = list if issubclass(kind, list) else tuple
            rows = list(base.__getitem__(value, slice(_MOST_ROWS)))
            return {**self._rows(rows, depth), "length": base.__len__(value)}
        if issubclass(kind, dict):
            return self._mapping(value, depth)
        held = attributes(value)
        if classes & {"collections.UserDict", "datasets.LazyDict"}:
            return self._mapping(held["data"], depth)
        if "datasets.Dataset" in classes:
            return _table(attributes(held["_data"])["table"])
        if "datasets.IterableDataset" in classes:
            return {"items": {name: {"type": "column"} for name in held["_info"].features or () if is_name(name)}}
        if kind.__name__ == "DataFrame" and package_of(kind) == "pandas":
            return _data_frame(value)
        if "transformers.PreTrainedTokenizerBase" in classes:
            return {"ids": tokenizers.special_ids(value), "length": tokenizers.size(value)}
        found = _module(value, held) if "torch.Module" in classes else {}
        names = [name for name in held if name in used or name == "weight"][:_MOST_KEYS] if depth > 1 else []
        return {**found, "attributes": {name: self.summary(held[name], used, depth - 1) for name in names}}

    def _mapping(self, mapping: Any, depth: int) -> Summary:
        """A large dict, or one whose keys are not like names, may be keyed by the data."""
        length = dict.__len__(mapping)
        items = list(dict.items(mapping)) if depth and length <= _MOST_KEYS else []
        return {"length": length, "items": {k: self.summary(item, (), depth - 1) for k, item in items if is_name(k)}}

    def _rows(self, rows: list[Any], depth: int) -> Summary:
        if self.elements_left < 0:
            return {}
        self.elements_left -= 10 * len(rows)
        kinds = set(map(type, rows))
        found: Summary = {"holds": sorted(kind.__name__ for kind in kinds)[:6]}
        missing = [number for number, row in enumerate(rows) if row is None]
        if missing:
            found.update(none=len(missing), none_at=missing[:1])
        if float in kinds:
            found["nan"] = sum(type(row) is float and row != row for row in rows)
        if kinds == {int}:
            found.update(low=min(rows), high=max(rows))
        lengths = [length for length in map(_length, rows) if length is not None]
        if lengths:
            found["lengths"] = [min(lengths), max(lengths)]
        for number, row in enumerate(rows):
            if type(row) in (list, tuple) and self.elements_left > 0:
                self.elements_left -= len(row)
                if type(None) in set(map(type, row)):
                    found["none_inside"] = found.get("none_inside", 0) + 1
                    found.setdefault("none_at", [number, next(at for at, item in enumerate(row) if item is None)])
        records = [_record(row) for row in rows] if depth and rows and _record(rows[0]) else []
        if records and all(record and len(record) <= _MOST_KEYS for record in records):
            keys = list(dict.fromkeys(key for record in records for key in record if is_name(key)))[:_MOST_KEYS]
            columns = {key: [record[key] for record in records if key in record] for key in keys}
            found["items"] = {key: self.summary(column, (), depth - 1) for key, column in columns.items()}
        elif depth and len(rows) <= 4 and any("torch.Tensor" in lineage(row) for row in rows):
            found["items"] = {str(number): self.summary(row, (), 0) for number, row in enumerate(rows)}
        return found


def is_name(key: object) -> bool:
    if type(key) is not str or len(key) > 40 or key.count(" ") > 1:
        return False
    return key.translate({ord(mark): "_" for mark in " -./:"}).isidentifier()


def _record(row: Any) -> Any:
    if type(row) is dict:
        return row
    data = attributes(row).get("data") if type(row).__name__ == "BatchEncoding" else None
    return data if type(data) is dict else None


def _length(row: Any) -> int | None:
    arrays = (getattr(sys.modules.get("torch"), "Tensor", None), getattr(sys.modules.get("numpy"), "ndarray", None))
    return len(row) if type(row) in (list, tuple) or (type(row) in arrays and row.ndim) else None


def _tensor(tensor: Any) -> Summary:
    """Contents are read only on the CPU: after a failed kernel, a GPU may raise again or never answer."""
    torch = sys.modules["torch"]
    with torch._C.DisableTorchFunction():
        shape, dtype, device, requires_grad = (
            getattr(torch.Tensor, name).__get__(tensor) for name in ("shape", "dtype", "device", "requires_grad")
        )
        found: Summary = {
            "shape": [size for size in shape if type(size) is int],
            "dtype": str(dtype)[6:],
            "device": str(device),
        }
        found["requires_grad"] = requires_grad
        is_plain = type(tensor) is torch.Tensor and tensor.layout is torch.strided and device.type == "cpu"
        if is_plain and 0 < tensor.numel() <= _LARGEST_SCANNED:
            if dtype in (torch.int64, torch.int32):
                found.update(low=int(tensor.min()), high=int(tensor.max()))
            elif dtype in (torch.float16, torch.bfloat16, torch.float32, torch.float64):
                found["nan"] = int(tensor.detach().isnan().sum())
    return found


def _module(module: object, held: dict[str, Any]) -> Summary:
    torch = sys.modules["torch"]
    with torch._C.DisableTorchFunction():
        kinds = {(str(item.dtype)[6:], str(item.device)) for _, item, _ in parameters(module)}
    config = attributes(held.get("config"))
    if type(config.get("id2label")) is dict:
        config["num_labels"] = len(config["id2label"])
    return {
        "dtype": "|".join(sorted({dtype for dtype, _ in kinds})),
        "device": "|".join(sorted({device for _, device in kinds})),
        "training": held.get("training") is True,
        "ids": {name: config[name] for name in _CONFIG if type(config.get(name)) is int},
    }


def _table(table: Any) -> Summary:
    """From Arrow's own counts, so no row is read and no transform runs. They ignore a `filter` or `select`."""
    names = [name for name in table.column_names if is_name(name)][:_MOST_KEYS]
    columns = {name: table.column(name) for name in names}
    items = {name: {"type": "column", "dtype": str(c.type)[:60], "none": c.null_count} for name, c in columns.items()}
    return {"length": table.num_rows, "items": items}


def _data_frame(frame: Any) -> Summary:
    rows, width = frame.shape
    columns = [(name, frame[name]) for name in frame.columns if is_name(name)] if width <= _MOST_KEYS else []
    items = {name: {"type": "column", "dtype": column.dtype.name} for name, column in columns}
    for name, column in columns if rows * width <= _LARGEST_SCANNED else ():
        items[name]["none"] = int(column.isna().sum())
    return {"length": rows, "items": items}

"""Trimming the datasets of the `datasets` library, and describing a pandas frame.

A dataset stays whole until a function is applied to its rows, so what a script learns from it before that is true.
"""

from __future__ import annotations

import inspect
import os
import sys
from itertools import islice
from typing import TYPE_CHECKING, Any

from . import session
from .patching import Call, wrap
from .rows import Survey, spread

if TYPE_CHECKING:
    from .patching import Steps

ROWS = 1000
_MOST_CLASSES = 1000
_LARGEST_LOADED = 200 << 20
_is_trimmed = False


def in_dataset(module: Any) -> None:
    for name in ("map", "filter"):
        wrap(module.Dataset, name, _trim)
    wrap(module.Dataset, "select", _select_what_is_left)
    wrap(module.Dataset, "train_test_split", _split_what_is_left)


def _trim(call: Call) -> None:
    dataset = call.args[0]
    # The library's own maps, as in `cast` and `class_encode_column`, are part of something else.
    caller = sys._getframe(2).f_globals.get("__name__", "")
    if caller.startswith("datasets.") and caller != "datasets.dataset_dict":
        return
    if len(dataset) > ROWS + _MOST_CLASSES and "all-rows" not in session.MODES:
        kept = sorted({*spread(len(dataset), ROWS), *_one_of_each_class(dataset)})
        _note(len(dataset), len(kept))
        dataset = call.args[0] = dataset.select(kept, keep_in_memory=True)
    if "all-rows" not in session.MODES and not call.kwargs.get("cache_file_name") and len(call.args) <= 2:
        # Nothing is cached, so the seconds that it takes to hash a tokenizer are saved too.
        call.kwargs.update(keep_in_memory=True, new_fingerprint=os.urandom(8).hex())
    if (call.kwargs.get("num_proc") or 0) > 2:
        call.kwargs["num_proc"] = 2
    plain = dataset.with_format(None)
    simple = [name for name, feature in plain.features.items() if not hasattr(feature, "decode_example")]
    session.record("table", columns=Survey(plain.select_columns(simple), 200).summary())


def _note(rows: int, kept: int) -> None:
    global _is_trimmed
    _is_trimmed = True
    session.once("trimmed", rows=rows, kept=kept)


def _one_of_each_class(dataset: Any) -> list[int]:
    """So that a rare label, or a blank, is still there."""
    import pyarrow.compute as arrow  # type: ignore[import-untyped, unused-ignore]

    found = []
    for name, feature in dataset.features.items():
        if getattr(feature, "dtype", "").startswith(("int", "float", "string", "large_string", "bool")):
            column = dataset.with_format("arrow")[name]
            if column.null_count:
                found.append(arrow.index(column.is_null(), True).as_py())
            if len(column[:ROWS].unique()) < ROWS // 2 and len(values := column.unique().drop_null()) <= _MOST_CLASSES:
                found += [arrow.index(column, value).as_py() for value in values]
    return [position for position in found if position >= 0][:_MOST_CLASSES]


def _select_what_is_left(call: Call) -> None:
    length, wanted = len(call.args[0]), call.get(1, "indices")
    if _is_trimmed and length and hasattr(wanted, "__len__") and len(wanted) and max(wanted) >= length:
        call.set(1, "indices", [int(position) % length for position in islice(wanted, length)])


def _split_what_is_left(call: Call) -> None:
    most = len(call.args[0]) // 2
    for position, name in ((1, "test_size"), (2, "train_size")):
        if _is_trimmed and type(call.get(position, name)) is int and call.get(position, name) > most:
            call.set(position, name, most)


def in_loading(module: Any) -> None:
    if "all-rows" not in session.MODES:
        wrap(module, "load_dataset", lambda call: _first_rows(module, call))


def _first_rows(module: Any, call: Call) -> None:
    """A large dataset that has not been prepared yet is streamed, and not downloaded."""
    given = inspect.signature(module.load_dataset).bind(*call.args, **call.kwargs).arguments
    given.update(given.pop("config_kwargs", {}))
    split = given.pop("split", None)
    if given.pop("streaming", False) or not isinstance(split, (str, type(None))) or "+" in (split or ""):
        return
    for name in ("num_proc", "keep_in_memory", "verification_mode", "save_infos", "trust_remote_code"):
        given.pop(name, None)
    try:
        builder = module.load_dataset_builder(**given)
        files = [file for listed in (builder.config.data_files or {}).values() for file in listed]
        size = builder.info.download_size or sum(map(_size, files[:20]))
        if size < _LARGEST_LOADED or os.path.isdir(builder.cache_dir):
            return
        streams = builder.as_streaming_dataset()
        names = [split.partition("[")[0]] if split else list(streams)
        parts = {
            name: module.Dataset.from_list(list(streams[name].take(ROWS)), streams[name].features) for name in names
        }
    except Exception:  # The real call raises what the user would see.
        return
    _note(0, ROWS)
    call.answer(parts[names[0]] if split else module.DatasetDict(parts))


def _size(file: str) -> int:
    system, path = sys.modules["fsspec"].core.url_to_fs(file)
    return int(system.size(path) or 0)


def in_pandas(module: Any) -> None:
    for name in ("read_csv", "read_json", "read_parquet"):
        wrap(module, name, _count_classes)


def _count_classes(call: Call) -> Steps:
    """How many different strings each column of a frame that the user loads has."""
    is_users = "-packages" not in sys._getframe(3).f_code.co_filename
    yield
    if is_users and hasattr(call.result, "columns"):
        columns = ((name, call.result[name]) for name in call.result.columns[:40] if len(call.result))
        session.record("data-frame", classes={name: int(c.nunique()) for name, c in columns if type(c.iloc[0]) is str})

"""Where the user's own layers are made, so that a size can be corrected there."""

from __future__ import annotations

import contextlib
import sys
import weakref
from collections.abc import Iterable
from itertools import islice
from typing import TYPE_CHECKING, Any

from . import session
from .patching import Call, wrap

if TYPE_CHECKING:
    from types import FrameType

_KINDS = ("Linear", "Embedding", "EmbeddingBag", "LayerNorm", "BatchNorm1d", "Conv1d", "Conv2d", "LSTM", "GRU", "RNN")
_made: weakref.WeakKeyDictionary[Any, dict[str, Any]] = weakref.WeakKeyDictionary()


def in_torch(torch: Any) -> None:
    for name in _KINDS:
        wrap(getattr(torch.nn, name), "__init__", _note)
    wrap(torch.nn.modules.batchnorm._BatchNorm, "__init__", _note)


def _note(call: Call) -> None:
    frame = sys._getframe(2)
    if not frame.f_code.co_filename.startswith(session.ROOT) or "-packages" in frame.f_code.co_filename:
        return
    positions = getattr(frame.f_code, "co_positions", None)
    span = next(islice(positions(), frame.f_lasti // 2, None)) if positions else [None] * 4
    names = {**{name: item for name, item in frame.f_globals.items() if name.isupper()}, **frame.f_locals}
    sizes = {name: item for name, item in names.items() if type(item) is int}
    _made[call.args[0]] = {"path": frame.f_code.co_filename, "line": frame.f_lineno, "column": span[2], "sizes": sizes}


def report(frames: Iterable[FrameType]) -> None:
    """Every such layer in the order of making, with the shape of the input for the one that was running."""
    inputs = {}
    for frame in frames:
        with contextlib.suppress(Exception):
            inputs[id(frame.f_locals["self"])] = list(frame.f_locals["input"].shape)
    for layer, place in list(_made.items())[-60:]:
        weight = next(layer.parameters(), None)
        shape = [] if weight is None else list(weight.shape)
        session.probe.write("layer", type=type(layer).__name__, weight=shape, input=inputs.get(id(layer)), **place)

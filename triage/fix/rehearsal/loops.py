"""Cutting hand-written loops short: their DataLoaders, their steps and what they generate."""

from __future__ import annotations

import sys
import time
from typing import TYPE_CHECKING, Any

from . import session
from .patching import Call, wrap
from .rows import Survey

if TYPE_CHECKING:
    from .patching import Steps

_BATCHES = 4
_STEPS = 2
_MOST_BATCHES = 130
"""In one pass, for a loop that accumulates gradients."""
_MOST_SECONDS = 30
_MOST_TOKENS = 16
_steps = _backwards = 0
_first_step = 0.0


def in_torch(torch: Any) -> None:
    loaders = torch.utils.data.dataloader
    wrap(loaders.DataLoader, "__iter__", _describe)
    wrap(torch.autograd, "backward", _count_backward)
    if "all-rows" not in session.MODES:
        wrap(loaders._BaseDataLoaderIter, "__next__", _end_early)
    sys.modules["torch.optim.optimizer"].register_optimizer_step_post_hook(_count_step)


def _describe(call: Call) -> None:
    loader = call.args[0]
    if not session.in_trainer and "_triage_seen" not in vars(loader):
        vars(loader)["_triage_seen"] = True
        collator = getattr(loader.collate_fn, "__name__", type(loader.collate_fn).__name__)
        session.record("loader", collator=collator, columns=Survey(loader.dataset).summary())


def _count_backward(call: Call) -> None:
    global _backwards
    _backwards += 1
    session.once("stage", name="backward")


def _count_step(*_: object) -> None:
    global _steps, _first_step
    _steps += 1
    _first_step = _first_step or time.monotonic()
    if _steps <= 64:
        session.once("step", number=_steps)
    elif not session.in_trainer and time.monotonic() > _first_step + _MOST_SECONDS:
        session.record("left-loop", steps=_steps)
        session.probe.conclude()
        session.leave(0)


def _end_early(call: Call) -> None:
    """A pass that trains ends after two optimizer steps, and any other after a few batches."""
    iterator = call.args[0]
    if session.in_trainer:
        return
    if not iterator._num_yielded:
        iterator._triage_start = (_steps, _backwards)
    steps, backwards = iterator._triage_start
    is_done = _backwards == backwards or _steps >= steps + _STEPS or iterator._num_yielded >= _MOST_BATCHES
    if iterator._num_yielded >= _BATCHES and is_done:
        sampler = iterator._index_sampler
        if not _is_sized(sampler) or len(sampler) > 2 * _BATCHES:
            session.once("short-loader", batches=iterator._num_yielded)
            call.answer(error=StopIteration())


def _is_sized(sampler: Any) -> bool:
    return hasattr(getattr(sampler, "sampler", sampler), "__len__")


def in_generation(module: Any) -> None:
    wrap(module.GenerationMixin, "_get_stopping_criteria", _stop_soon)


def _stop_soon(call: Call) -> Steps:
    """A model with random weights never writes its end token."""
    yield
    lengths: list[int] = []

    def is_long(ids: Any, scores: Any, **_: object) -> Any:
        lengths.append(ids.shape[-1])
        return ids.new_full(ids.shape[:1], lengths[-1] - lengths[0] >= _MOST_TOKENS).bool()

    if "real-weights" not in session.MODES:
        session.once("generated")
        call.result.append(is_long)

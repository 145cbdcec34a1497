"""Cutting a `Trainer` to two optimizer steps, one short evaluation and one save."""

from __future__ import annotations

import os
import random
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from . import models, session
from .patching import Call, wrap
from .rows import Survey, length_of, spread

if TYPE_CHECKING:
    from .patching import Steps

_STEPS = 2
_ROWS_SEEN = 8
_EVALUATED = 32
_MOST_LOGITS = 32_000_000
"""In one batch. With the real vocabulary, they are most of a small model's time and memory."""
_MOST_CHECKPOINT_NAMES = 200
_last_step = 0
_steps = _STEPS
_odd_rows: list[int] = []


def in_trainer(module: Any) -> None:
    wrap(module.Trainer, "train", _train)
    wrap(module.Trainer, "_get_train_sampler", _odd_rows_first)
    wrap(module.Trainer, "evaluate", _evaluate)
    wrap(module.Trainer, "predict", _predict)


def in_callbacks(module: Any) -> None:
    wrap(module.DefaultFlowCallback, "on_step_end", _stop_early)


def in_notebook(module: Any) -> None:
    """The progress bar divides by a rate, which it does not have when training stops after two steps."""

    def without_rate(call: Call) -> None:
        bar = call.args[0]
        if getattr(bar, "average_time_per_item", 0) is None:
            bar.predicted_remaining = None

    wrap(module.NotebookProgressBar, "update_bar", without_rate)


def _train(call: Call) -> Steps:
    global _last_step
    _last_step = 0
    session.in_trainer += 1
    try:
        session.probe.guarded(_prepare)(call.args[0])
        yield
    finally:
        session.in_trainer -= 1
    session.once("stage", name="trained")
    _name_checkpoints(call.args[0])


def _prepare(trainer: Any) -> None:
    global _odd_rows, _steps
    arguments, survey = trainer.args, Survey(trainer.train_dataset)
    _odd_rows, _steps = survey.odd_rows()[:_ROWS_SEEN], _STEPS
    _describe(trainer, survey)
    if getattr(arguments, "deepspeed", None) or hasattr(arguments, "num_generations"):
        return  # Their batch sizes must agree with other settings.
    fitting = _rows_that_fit(trainer, survey)
    rows = min(arguments.per_device_train_batch_size, fitting)
    if rows < arguments.per_device_train_batch_size:
        arguments.per_device_train_batch_size = rows
        trainer._train_batch_size = arguments.train_batch_size
        session.once("batch-size", rows=rows)
    arguments.gradient_accumulation_steps = min(arguments.gradient_accumulation_steps, 2 if 2 * rows <= fitting else 1)
    # The checks for silent failures need four rows.
    wanted = max(4, len(_odd_rows) if fitting >= _ROWS_SEEN else 0)
    _steps = max(_STEPS, -(-wanted // (rows * arguments.gradient_accumulation_steps)))


def _describe(trainer: Any, survey: Survey) -> None:
    session.record(
        "trainer",
        type=type(trainer).__name__,
        library=next(name for kind in type(trainer).__mro__ if (name := _library(kind))),
        collator=getattr(trainer.data_collator, "__name__", type(trainer.data_collator).__name__),
        has_metrics=trainer.compute_metrics is not None,
        best_metric=trainer.args.metric_for_best_model,
        columns=survey.summary(),
        model=models.describe(trainer.model),
    )


def _library(kind: type) -> str:
    package = kind.__module__.partition(".")[0]
    return package if package in ("trl", "transformers") else ""


def _rows_that_fit(trainer: Any, survey: Survey) -> int:
    head = getattr(trainer.model, "get_output_embeddings", lambda: None)()
    logits = getattr(head, "out_features", 1) * (survey.longest() or 512)
    return max(_MOST_LOGITS // logits, 2 if logits <= _MOST_LOGITS else 1)


def _odd_rows_first(call: Call) -> Steps:
    yield
    if type(call.result).__name__ == "RandomSampler" and _odd_rows:
        rows = range(len(call.result))
        others = [row for row in random.Random(0).sample(rows, min(len(rows), 4096)) if row not in _odd_rows]
        call.result = _Order([*_odd_rows, *others], len(rows))


class _Order:
    """It has the real length, so that schedules and epochs are worked out as in the real run."""

    def __init__(self, first: list[int], length: int) -> None:
        self.first, self.length = first, length

    def __len__(self) -> int:
        return self.length

    def __iter__(self) -> Any:
        return (self.first[position % len(self.first)] for position in range(self.length))


def _stop_early(call: Call) -> Steps:
    global _last_step
    yield
    arguments, state, control = call.args[1:4]
    _last_step = _last_step or state.global_step + _steps - 1
    if _last_step <= state.global_step < state.max_steps:
        evaluation = getattr(arguments, "eval_strategy", None) or arguments.evaluation_strategy
        control.should_training_stop = True
        control.should_log |= arguments.logging_strategy == "steps"
        control.should_evaluate |= evaluation == "steps"
        control.should_save |= arguments.save_strategy == "steps"
        session.once("stopped-early", planned=state.max_steps)


def _name_checkpoints(trainer: Any) -> None:
    """A script may go on to load a checkpoint by the name that the real run would give it."""
    arguments, state = trainer.args, trainer.state
    saved = os.path.abspath(os.path.join(arguments.output_dir, f"checkpoint-{state.global_step}"))
    is_by_step = arguments.save_strategy == "steps"
    every = int(state.save_steps if is_by_step else state.max_steps // max(state.num_train_epochs, 1))
    if os.path.isdir(saved) and every > 0 and arguments.should_save:
        for step in [*range(every, state.max_steps, every)[:_MOST_CHECKPOINT_NAMES], state.max_steps]:
            path = os.path.join(arguments.output_dir, f"checkpoint-{step}")
            if step > state.global_step and not os.path.lexists(path):
                os.symlink(saved, path)


def _evaluate(call: Call) -> Steps:
    trainer, given = call.args[0], call.get(1, "eval_dataset")
    whole = trainer.eval_dataset
    session.in_trainer += 1
    try:
        if given is None or isinstance(given, str):
            trainer.eval_dataset = _short(trainer, whole)
        else:
            call.set(1, "eval_dataset", _short(trainer, given))
        yield
    finally:
        trainer.eval_dataset = whole
        session.in_trainer -= 1
    session.once("stage", name="evaluated")


def _predict(call: Call) -> Steps:
    """The predictions are repeated to the dataset's length, since scripts set them beside their own rows."""
    whole = call.get(1, "test_dataset")
    session.in_trainer += 1
    try:
        short = _short(call.args[0], whole)
        call.set(1, "test_dataset", short)
        yield
    finally:
        session.in_trainer -= 1
    if short is not whole and (length := length_of(whole)):
        parts = {name: _repeated(getattr(call.result, name), length) for name in ("predictions", "label_ids")}
        call.result = call.result._replace(**parts)


def _repeated(rows: Any, length: int) -> Any:
    if isinstance(rows, tuple):
        return tuple(_repeated(part, length) for part in rows)
    is_small = hasattr(rows, "shape") and rows[:1].size * length <= _MOST_LOGITS
    return sys.modules["numpy"].resize(rows, (length, *rows.shape[1:])) if is_small else rows


def _short(trainer: Any, dataset: Any) -> Any:
    if isinstance(dataset, Mapping):
        return {name: _short(trainer, part) for name, part in dataset.items()}
    length = length_of(dataset)
    if length is None:
        return dataset.take(_EVALUATED) if hasattr(dataset, "take") else dataset
    survey = Survey(dataset, 200)
    if not trainer.state.global_step:
        _describe(trainer, survey)
    fitting = _rows_that_fit(trainer, survey)
    if not hasattr(trainer.args, "num_generations"):
        trainer.args.per_device_eval_batch_size = min(trainer.args.per_device_eval_batch_size, fitting)
    most = min(_EVALUATED, 2 * fitting)
    if length <= most or "all-rows" in session.MODES:
        return dataset
    kept = list(dict.fromkeys([*survey.odd_rows()[: most // 2], *spread(length, most)]))[:most]
    session.once("trimmed", rows=length, kept=len(kept))
    return dataset.select(kept) if hasattr(dataset, "select") else sys.modules["torch"].utils.data.Subset(dataset, kept)

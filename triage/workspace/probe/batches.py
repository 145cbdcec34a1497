"""Checks of the batches that one model trains on, and of the losses that come out."""

from __future__ import annotations

import math
import sys
from typing import Any

from . import journal
from .alerts import Alerts, place
from .models import WatchedModel, is_plain, sample
from .objects import attributes, lineage
from .tokens import IGNORED, Tokens

_COMPARED_BATCHES = 4
_LOSSES = 4


def tensors_in(module: Any, args: Any, kwargs: dict[str, Any]) -> dict[str, Any]:
    """A call's tensors by parameter name, those in a dict that is passed whole included."""
    code = getattr(getattr(type(module), "forward", None), "__code__", None)
    names = code.co_varnames[1 : code.co_argcount] if code else ()
    if not names and hasattr(type(module), "config_class"):
        names = ("input_ids",)
    given = {**{names[at] if at < len(names) else f"argument {at + 1}": arg for at, arg in enumerate(args)}, **kwargs}
    for value in list(given.values()):
        inner = attributes(value).get("data") if type(value).__name__ == "BatchEncoding" else value
        if type(inner) is dict:
            given = {**{key: item for key, item in inner.items() if type(key) is str}, **given}
    return {name: value for name, value in given.items() if is_plain(value) and value.numel()}


class Batches:
    def __init__(self, model: WatchedModel, alerts: Alerts) -> None:
        self.model, self.alerts = model, alerts
        self.tokens = Tokens(model, alerts)
        self.losses: list[float] = []
        self.has_labels = self.has_loss = self.is_masked = self.has_nan = False

    def see(self, module: Any, tensors: dict[str, Any]) -> None:
        self.model.batches += 1
        self.model.eval_batches += not module.training
        self.alerts.last_place = place()
        self.has_labels = self.has_loss = self.is_masked = self.has_nan = False
        self._count_nan(tensors)
        self.see_labels(module, tensors)
        if self.model.batches <= _COMPARED_BATCHES and tensors and "torch.DistributedDataParallel" in lineage(module):
            digest = hash(tuple(_digest(tensors[name]) for name in sorted(tensors)))
            distributed = sys.modules["torch.distributed"]
            if attributes(module).get("process_group") is distributed.group.WORLD:
                rank, ranks = distributed.get_rank(), distributed.get_world_size()
                journal.write("batch", number=self.model.batches, digest=digest, rank=rank, ranks=ranks, **place())

    def see_labels(self, module: Any, tensors: dict[str, Any]) -> None:
        """From the outermost call that has them, which may be that of a model inside the user's own."""
        labels = tensors.get("labels")
        if self.has_labels or labels is None:
            return
        self.has_labels = True
        self._count_nan({"labels": labels})
        if not labels.is_floating_point():
            self.is_masked = self.tokens.see(tensors)
            core = self.model.core
            is_classifier = core.get("name", "").endswith(("SequenceClassification", "TokenClassification"))
            if core.get("is_stock") and (not is_classifier or labels.dim() == 1 or "Token" in core["name"]):
                self._check_range(labels, core["classes"] if is_classifier else core["outputs"], IGNORED)

    def see_loss_inputs(self, loss: Any, args: Any) -> bool:
        """For a loop that applies one of torch's losses itself. False if the model has computed its own."""
        if self.has_labels or len(args) < 2 or not all(map(is_plain, args[:2])):
            return False
        scores, target = args[:2]
        self.has_labels = True
        self._count_nan({"target": target})
        if type(loss).__name__ in ("CrossEntropyLoss", "NLLLoss") and not target.is_floating_point():
            self._check_range(target, scores.shape[min(1, scores.dim() - 1)], loss.ignore_index)
            self.is_masked = self.tokens.see({"labels": target}, loss.ignore_index)
        return True

    def see_lookup(self, embedding: Any, name: str, tensors: dict[str, Any]) -> None:
        """Before the lookup, since on a GPU a bad id ends in an assert that names nothing."""
        ids = next(iter(tensors.values()), None)
        if ids is not None and not ids.is_floating_point() and not self.model.is_sharded:
            low, high, size = int(ids.min()), int(ids.max()), embedding.weight.shape[0]
            if size and (high >= size or low < 0):
                self.alerts.warn("id-out-of-range", layer=name, id=high if high >= size else low, size=size)

    def see_output(self, output: Any, is_loss: bool) -> None:
        loss = output if is_loss else None
        if issubclass(type(output), dict):
            loss = dict.get(output, "loss")
        elif type(output) is tuple and output and self.has_labels and is_plain(output[0]) and not output[0].dim():
            loss = output[0]
        if self.has_loss or loss is None or not is_plain(loss):
            return
        self.has_loss = True
        value = float(loss.detach().float().mean())
        if self.has_nan and not math.isfinite(value):
            self.alerts.stop("nan-in-batch", **self.alerts.last_nan)
        if not self.is_masked:
            self.losses.append(value)

    def judge(self, final: bool) -> None:
        self.tokens.judge(final)

    def judge_losses(self, final: bool) -> None:
        recent = self.losses[-_LOSSES:]
        if len(recent) >= (2 if final else _LOSSES) and not any(map(math.isfinite, recent)):
            first = next(number for number, loss in enumerate(self.losses, 1) if not math.isfinite(loss))
            dtypes = {
                str(tensor.dtype)[6:] for w in self.model.weights if w.trainable and (tensor := w.tensor()) is not None
            }
            name = "float16-weights-diverge" if "float16" in dtypes else "loss-not-finite"
            self.alerts.stop(name, what="loss", batch=first)

    def _count_nan(self, tensors: dict[str, Any]) -> None:
        for name, tensor in tensors.items():
            if tensor.is_floating_point() and (count := int(tensor.isnan().sum())):
                self.has_nan = True
                self.alerts.last_nan = {"tensor": name, "count": count, "batch": self.model.batches}

    def _check_range(self, labels: Any, classes: int | None, ignored: int) -> None:
        kept = labels[labels != ignored]
        if classes and classes > 1 and kept.numel():
            low, high = int(kept.min()), int(kept.max())
            if high >= classes or low < 0:
                self.alerts.warn("label-out-of-range", label=high if high >= classes else low, classes=classes)


def _digest(tensor: Any) -> int:
    total = float(tensor.sum(dtype=sys.modules["torch"].float32))
    return hash((tuple(tensor.shape), total, tuple(sample(tensor, 512).tolist())))

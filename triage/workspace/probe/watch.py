"""What the hooks see in the first steps, passed on to the checks of batches and of updates."""

from __future__ import annotations

import sys
import weakref
from typing import Any

from . import devices
from .alerts import Alerts
from .batches import Batches, tensors_in
from .models import WatchedModel
from .objects import package_of, stack
from .updates import Updates

STEPS = 8
_MOST_BATCHES = 64
_MOST_IDLE_CALLS = 32


class Watch:
    def __init__(self) -> None:
        self.torch: Any = sys.modules["torch"]
        self.alerts = Alerts()
        self.models: dict[int, WatchedModel] = {}
        self.batches: dict[int, Batches] = {}
        self.inner: dict[int, tuple[weakref.ref[Any], WatchedModel, str]] = {}
        self.running: set[int] = set()
        self.current: Batches | None = None
        self.updates = Updates(self.alerts)
        self.grad_enabled = True
        self.training_calls = self.idle_calls = 0

    @property
    def is_waiting(self) -> bool:
        """The job is evaluating, generating or accumulating. Nothing is watched until its next step."""
        return self.idle_calls >= _MOST_IDLE_CALLS or self.training_calls >= _MOST_BATCHES

    @property
    def is_over(self) -> bool:
        return self.updates.steps >= STEPS

    def notice(self, module: Any) -> bool:
        """Called for every layer, so it does little. True if the call's arguments are of interest."""
        known = self.inner.get(id(module))
        if known is None or known[0]() is not module:
            return "_is_replica" not in module.__dict__
        ran = known[1].ran
        if not ran.get(id(module)):
            # Reentrant checkpointing turns gradients off for the forward pass, but is meant to compute them later.
            is_first = id(module) not in ran and self.grad_enabled
            ran[id(module)] = self.torch.is_grad_enabled() or (is_first and _is_checkpointed())
        return type(module) is self.torch.nn.Embedding or hasattr(type(module), "config_class") or _is_loss(module)

    def before_forward(self, module: Any, args: Any, kwargs: dict[str, Any]) -> None:
        tensors = tensors_in(module, args, kwargs)
        known = self.inner.get(id(module))
        if _is_loss(module):
            if self.current and self.grad_enabled and self.current.see_loss_inputs(module, args):
                self.running.add(id(module))
        elif known and known[0]() is module:
            if type(module) is self.torch.nn.Embedding:
                self.batches[known[1].key].see_lookup(module, known[2], tensors)
            elif self.current and self.grad_enabled:
                self.current.see_labels(module, tensors)
        elif model := self._model_for(module):
            self.running.add(id(module))
            model.ran[id(module)] = self.grad_enabled
            if self.grad_enabled:
                self.training_calls += 1
                self.current = self.batches[model.key]
                self.current.see(module, tensors)
                self.updates.see_batch(model)
            else:
                self.idle_calls += 1

    def after_forward(self, module: Any, output: Any) -> None:
        self.running.discard(id(module))
        if self.grad_enabled and self.current:
            self.current.see_output(output, is_loss=_is_loss(module))
            if not self.updates.steps and len(self.current.losses) == STEPS:  # A loss scaler may be skipping them all.
                self.current.judge_losses(final=False)

    def before_step(self, optimizer: Any, has_closure: bool) -> None:
        self.updates.before(optimizer, has_closure)

    def after_step(self, optimizer: Any) -> None:
        self.training_calls = self.idle_calls = 0
        models = [model for model in self.models.values() if model.module() is not None]
        if self.updates.after(optimizer, models):
            self._judge(final=self.is_over)

    def conclude(self) -> None:
        self.alerts.has_ended = True
        self._judge(final=True)
        if getattr(sys, "last_value", None) is None:
            self.updates.judge_without_steps()
        self.alerts.has_ended = False

    def _judge(self, final: bool) -> None:
        """Causes come before their effects, since only the first of a family is reported."""
        models = [model for model in self.models.values() if model.batches]
        for model in models if self.updates.steps else ():
            self.batches[model.key].judge(final)
        self.updates.judge(models, final)
        for model in models if self.updates.steps else ():
            if self.updates.trains(model):
                self.batches[model.key].judge_losses(final)
                devices.judge(model, self.alerts)
        self.updates.judge_gradients(final)

    def _model_for(self, module: Any) -> WatchedModel | None:
        """The record of an outermost module, if it has parameters."""
        model = self.models.get(id(module))
        if model is None or model.module() is not module:
            model = WatchedModel(module)
            if not model.weights:
                return None
            self.models[model.key], self.batches[model.key] = model, Batches(model, self.alerts)
            for name, inner in model.layers(module):
                if inner is not module:
                    self.inner[id(inner)] = (weakref.ref(inner), model, name)
                    self.models.pop(id(inner), None)
        return model


def _is_checkpointed() -> bool:
    return any(frame.f_code.co_filename.endswith("checkpoint.py") for frame in stack())


def _is_loss(module: Any) -> bool:
    return type(module).__name__.endswith("Loss") and package_of(type(module)) == "torch"

"""Checks of the optimizer's steps: which parameters it has, their gradients, and whether they move."""

from __future__ import annotations

import math
import sys
from typing import Any

from .alerts import Alerts
from .clearing import Clearing
from .models import WatchedModel, Weight, is_plain, sample
from .objects import instances, own_frame, stack, variables

# While the job runs a verdict needs this many steps, and two when the job has ended.
_STEPS = 4
_SAMPLED_TENSORS = 16
_RESULTS = ("pred", "out", "logit", "prob", "loss", "grad", "hat")
_BATCHES_WITHOUT_A_STEP = 16


class Updates:
    def __init__(self, alerts: Alerts) -> None:
        self.torch: Any = sys.modules["torch"]
        self.alerts = alerts
        self.steps = 0
        self.optimised: set[int] = set()
        self.norms: list[float | None] = []
        """For each step, the size of the gradient, or None if no parameter had one."""
        self.rates: list[float] = []
        self.dtype = ""
        self.moved = self.any_trainable = self.is_opaque = self.rewards_may_tie = self.others_sought = False
        self.stepping: tuple[int, list[tuple[Any, Any]], bool] | None = None
        self.unstepped: Any = None
        self.never_stepped = False
        self.clearing = Clearing()

    def see_batch(self, model: WatchedModel) -> None:
        """A loop that updates the weights by hand, or whose loss scaler skips each step, has no missing step."""
        self.clearing.see_batch()
        if model.batches == 1:
            self.rewards_may_tie |= any(_is_reinforcement(frame.f_code.co_filename) for frame in stack())
        if self.steps or model.batches not in (1, _BATCHES_WITHOUT_A_STEP) or model.is_sharded:
            return
        tensor = next((weight.tensor() for weight in reversed(model.weights) if weight.trainable), None)
        if tensor is None or not is_plain(tensor):
            return
        if model.batches == 1:
            self.unstepped = sample(tensor)
        elif self.unstepped is not None and self.torch.equal(sample(tensor), self.unstepped):
            optimizers = instances("torch.optim.optimizer", "Optimizer")
            is_held = any(item is tensor for optimizer in optimizers for item in _parameters(optimizer))
            self.never_stepped = is_held and tensor.grad is not None and bool(tensor.grad.isfinite().all())

    def judge_without_steps(self) -> None:
        if self.never_stepped and not self.steps:
            self.alerts.stop("optimizer-never-steps", batches=_BATCHES_WITHOUT_A_STEP)

    def before(self, optimizer: Any, has_closure: bool) -> None:
        held = _parameters(optimizer)
        found_inf = vars(optimizer).get("found_inf")
        if self.stepping and self.stepping[0] != id(optimizer):
            self.is_opaque = True  # One optimizer steps another, on copies or shards of the parameters.
        if getattr(self.torch._C, "_current_graph_task_id", lambda: -1)() != -1:
            self.is_opaque = True  # Each layer steps during the backward pass, and frees its gradient.
        if found_inf is not None and float(found_inf):  # A fused optimizer skips an fp16 overflow by itself.
            self.stepping = None
            return
        live = [item for item in held if item.requires_grad and is_plain(item) and item.numel()]
        live = [item for item in live if item.grad is not None or has_closure]
        chosen = live[:: max(1, len(live) // _SAMPLED_TENSORS)] + live[-1:] if not self.moved else []
        self.stepping = (id(optimizer), [(item, sample(item, 1024)) for item in chosen], has_closure)
        if not has_closure:
            self._measure(held)

    def after(self, optimizer: Any, models: list[WatchedModel]) -> bool:
        """False if the step did not count."""
        stepping, self.stepping = self.stepping, None
        if stepping is None:
            return False
        held = _parameters(optimizer)
        if stepping[2]:
            self._measure(held)
        self.steps += 1
        self.clearing.see_step([] if stepping[2] else held)
        self.optimised.update(map(id, held))
        self.any_trainable |= any(item.requires_grad for item in held)
        self.is_opaque |= any(model.is_sharded for model in models)
        self.is_opaque |= not all(is_plain(item) for item in held if item.requires_grad)
        self.moved |= any(not self.torch.equal(sample(item, 1024), before) for item, before in stepping[1])
        self.dtype = str(stepping[1][0][0].dtype)[6:] if stepping[1] else self.dtype
        self.rates.append(max((float(group.get("lr") or 0) for group in optimizer.param_groups), default=0.0))
        for weight in (weight for model in models for weight in model.weights if not weight.had_gradient):
            tensor = weight.tensor()
            if is_plain(tensor) and tensor is not None and tensor.is_leaf and tensor.grad is not None:
                weight.had_gradient = True
                weight.first = None if weight.key in self.optimised else sample(tensor)
        return True

    def trains(self, model: WatchedModel) -> bool:
        return model.is_sharded or any(weight.key in self.optimised for weight in model.weights)

    def _measure(self, held: list[Any]) -> None:
        """Reads a few small gradients at each end of the model, and the rest only if those are all zero."""
        gradients = [item.grad for item in held if is_plain(item) and item.grad is not None]
        gradients = [gradient for gradient in gradients if gradient.numel()]
        if not all(map(is_plain, gradients)):
            self.is_opaque = True
            return
        norm = None
        ends = (gradients[:8], gradients[-8:])
        few = [gradient for end in ends for gradient in sorted(end, key=lambda each: each.numel())[:4]]
        for number, gradient in enumerate(few + gradients):
            if number >= len(few) and norm != 0:
                break
            norm = (norm or 0.0) + float(self.torch.linalg.vector_norm(gradient, math.inf))
        if norm is not None and not math.isfinite(norm) and all(math.isfinite(old or 0) for old in self.norms):
            self._look_for_nan()
        self.norms.append(norm)
        self.alerts.last_nan = {}

    def _look_for_nan(self) -> None:
        """A loop that calls a functional loss shows its targets to no hook, but they are among its variables."""
        frame = own_frame()
        for name, value in variables(frame).items() if frame else ():
            is_data = is_plain(value) and value.is_floating_point() and not value.requires_grad and value.numel() > 1
            is_result = any(word in name.lower() for word in _RESULTS)
            if is_data and not is_result and 0 < (count := int(value.isnan().sum())) < value.numel():
                self.alerts.stop("nan-in-batch", tensor=name, count=count, batch=self.steps + 1)
        if self.alerts.last_nan:
            self.alerts.stop("nan-in-batch", **self.alerts.last_nan)

    def judge(self, models: list[WatchedModel], final: bool) -> None:
        weights = [weight for model in models for weight in model.weights]
        is_frozen = weights and not self.any_trainable and not any(weight.trainable for weight in weights)
        if self.steps and is_frozen and not self.is_opaque:
            name = "adapter-frozen" if any(model.has_adapter for model in models) else "nothing-trainable"
            self.alerts.stop(name, count=f"{sum(weight.size for weight in weights):,}")
        if self.steps < (2 if final else _STEPS) or self.is_opaque:
            return
        is_idle = all(norm is None for norm in self.norms)
        for model in models:
            if self.trains(model) or is_idle:
                self._judge_coverage(model, is_idle)
            if self.trains(model) and model.eval_batches == model.batches and (layers := model.idle_layers()):
                self.alerts.warn("model-in-eval-mode", layers=layers, batches=model.batches)
        if self.clearing.kept == self.steps - 1:
            self.alerts.warn("gradients-never-cleared", steps=self.steps)
        if is_idle and self.any_trainable:
            self.alerts.stop("gradients-missing-at-step", steps=self.steps)

    def _judge_coverage(self, model: WatchedModel, is_idle: bool) -> None:
        trainable = [weight for weight in model.weights if weight.trainable]
        left_out = [weight for weight in trainable if weight.key not in self.optimised and self._is_still(weight)]
        if left_out and not self.others_sought:
            self.others_sought = True  # Another optimizer may take its turn later.
            others = instances("torch.optim.optimizer", "Optimizer")
            self.optimised.update(id(item) for other in others for item in _parameters(other))
            left_out = [weight for weight in left_out if weight.key not in self.optimised]
        if left_out:
            report = self.alerts.stop if is_idle else self.alerts.warn
            listed = {"list": model.unregistered} if model.unregistered else {}
            report("optimizer-lacks-parameters", **_described(left_out, trainable), **listed)
        # A layer that never ran, or ran under `no_grad`, is meant to get nothing.
        unreached = [weight for weight in trainable if not weight.had_gradient and weight.key in self.optimised]
        cut_off = [weight for weight in unreached if model.ran.get(weight.owner)]
        adapters = sum("lora_" in weight.name for weight in trainable)
        is_most = 2 * len(cut_off) >= len(trainable) or 0 < adapters == sum("lora_" in w.name for w in cut_off)
        if cut_off and is_most and not is_idle and len(unreached) < len(trainable):
            self.alerts.warn("parameters-without-gradient", **_described(cut_off, trainable))

    def _is_still(self, weight: Weight) -> bool:
        tensor = weight.tensor()
        return weight.first is not None and tensor is not None and bool(self.torch.equal(sample(tensor), weight.first))

    def judge_gradients(self, final: bool) -> None:
        needed = 2 if final else _STEPS
        norms = [norm for norm in self.norms if norm is not None]
        if len(norms) < needed or self.is_opaque:
            return
        if not any(map(math.isfinite, norms[-needed:])):
            first = next(number for number, norm in enumerate(norms, 1) if not math.isfinite(norm))
            name = "float16-weights-diverge" if self.dtype == "float16" else "loss-not-finite"
            self.alerts.stop(name, what="gradient", batch=first)
        elif not any(norms):
            if final and not self.rewards_may_tie:
                self.alerts.stop("gradients-all-zero", steps=len(norms))
        elif not self.moved and self.dtype and self.rates[-1] <= self.rates[-2]:  # During warm-up the rate rises.
            if not any(self.rates):
                self.alerts.stop("learning-rate-zero", steps=self.steps)
            elif final:
                self.alerts.stop("weights-unchanged", steps=self.steps, rate=f"{max(self.rates):g}", dtype=self.dtype)


def _parameters(optimizer: Any) -> list[Any]:
    return [item for group in vars(optimizer).get("param_groups", ()) for item in group["params"]]


def _described(weights: list[Weight], trainable: list[Weight]) -> dict[str, object]:
    return {"count": len(weights), "total": len(trainable), "first": weights[0].name}


def _is_reinforcement(path: str) -> bool:
    """When every completion gets the same reward, a step's gradient is zero, which is common early on."""
    return any(method in path.lower() for method in ("grpo", "rloo", "ppo_trainer"))

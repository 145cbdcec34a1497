"""What is remembered of a model between steps. It holds no strong reference, so a deleted model is freed."""

from __future__ import annotations

import sys
import weakref
from collections.abc import Iterator
from typing import Any

from .objects import attributes, lineage, package_of, parameters, submodules

_SAMPLED = 64
_SHARDING = ("DeepSpeedEngine", "FullyShardedDataParallel", "FSDPModule")


def is_plain(value: object) -> bool:
    """A dense tensor that can be read without running anyone's code or waiting for a compiler."""
    torch = sys.modules["torch"]
    tensor: Any = value
    if type(value) not in (torch.Tensor, torch.nn.Parameter) or tensor.layout is not torch.strided:
        return False
    is_wrapped = getattr(getattr(torch._C, "_functorch", None), "is_functorch_wrapped_tensor", None)
    return tensor.device.type in ("cpu", "cuda", "mps") and not (tensor.is_nested or (is_wrapped and is_wrapped(value)))


def sample(tensor: Any, count: int = _SAMPLED) -> Any:
    """A copy of a few evenly spaced elements."""
    flat = tensor.detach().reshape(-1)
    return flat[:: max(1, flat.numel() // count) | 1].clone()


class Weight:
    def __init__(self, name: str, parameter: Any, owner: Any) -> None:
        self.name = name
        self.key = id(parameter)
        self.tensor = weakref.ref(parameter)
        self.owner = id(owner)
        self.size: int = 0 if type(parameter).__name__ == "UninitializedParameter" else parameter.numel()
        self.trainable: bool = parameter.requires_grad
        self.had_gradient = False
        self.first: Any = None
        """A sample of its values, if no optimizer had it when it first got a gradient."""


class WatchedModel:
    def __init__(self, module: Any) -> None:
        self.key = id(module)
        self.module = weakref.ref(module)
        self.name = type(module).__name__
        self.weights = [Weight(*found) for found in parameters(module)]
        known = {weight.key for weight in self.weights}
        self.unregistered = ""
        for prefix, layer in _in_plain_lists(module):
            hidden = [Weight(f"{prefix}.{name}", *rest) for name, *rest in parameters(layer)]
            if hidden := [weight for weight in hidden if weight.key not in known]:
                self.weights += hidden
                self.unregistered = prefix.rpartition(".")[0]
        kinds = {type(layer) for _, layer in submodules(module)}
        self.is_sharded = any(base.__name__ in _SHARDING for kind in kinds for base in kind.__mro__)
        self.ran: dict[int, bool] = {}
        """By the id of each layer that has been called, whether gradients were on."""
        self.batches = self.eval_batches = 0
        self.placement_judged = False
        self.core: dict[str, Any] = _core(module)

    @staticmethod
    def layers(module: Any) -> Iterator[tuple[str, Any]]:
        yield from submodules(module)
        for prefix, layer in _in_plain_lists(module):
            yield from ((f"{prefix}.{name}".rstrip("."), inner) for name, inner in submodules(layer))

    @property
    def has_adapter(self) -> bool:
        return any("lora_" in weight.name for weight in self.weights)

    def idle_layers(self) -> str:
        """The kind of layer that behaves differently in training, if there are some and all are in eval mode."""
        found: dict[str, Any] = {}
        for _, layer in submodules(self.module()):
            classes, held = lineage(layer), attributes(layer)
            if "torch._DropoutNd" in classes and held.get("p"):
                found["dropout"] = found.get("dropout") or held["training"]
            elif "torch._BatchNorm" in classes and any(item.requires_grad for _, item, _ in parameters(layer)):
                found["batch normalisation"] = found.get("batch normalisation") or held["training"]
        return "" if any(found.values()) else " and ".join(found)


def _in_plain_lists(module: Any) -> Iterator[tuple[str, Any]]:
    """Layers kept in a Python list, which `parameters()` does not find."""
    base = sys.modules["torch"].nn.Module
    for name, owner in submodules(module):
        if package_of(type(owner)) not in ("torch", "transformers", "peft"):
            for key, held in attributes(owner).items():
                if type(held) is list and 1 < len(held) < 1000 and all(issubclass(type(item), base) for item in held):
                    yield from ((f"{name}.{key}.{number}".lstrip("."), item) for number, item in enumerate(held))


def _core(module: Any) -> dict[str, Any]:
    """The settings of the outermost transformers model inside any wrappers."""
    for _, layer in submodules(module):
        if "transformers.PreTrainedModel" in lineage(layer):
            held = attributes(layer)
            config = attributes(held.get("config"))
            config = {**attributes(config.get("text_config")), **{k: v for k, v in config.items() if v is not None}}
            ends = (config.get("eos_token_id"), attributes(held.get("generation_config")).get("eos_token_id"))
            name = type(layer).__name__
            return {
                "name": name,
                "is_stock": package_of(type(layer)) == "transformers",
                "is_causal": name.endswith(("ForCausalLM", "LMHeadModel")),
                "is_seq2seq": name.endswith(("ForConditionalGeneration", "MTModel")),
                "ends": {end for given in ends for end in (given if type(given) is list else [given])} - {None},
                "bos": config.get("bos_token_id"),
                "classes": len(config.get("id2label") or ()),
                "outputs": attributes(held.get("lm_head")).get("out_features"),
            }
    return {}

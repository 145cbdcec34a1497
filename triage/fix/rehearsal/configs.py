"""Making a transformers config small. The vocabulary, the position limit and the size of a head stay as they are."""

from __future__ import annotations

from typing import Any

_LAYERS = ("num_hidden_layers", "n_layer", "n_layers", "num_layers", "encoder_layers", "depth")
_MORE_LAYERS = ("decoder_layers", "num_decoder_layers", "num_encoder_layers")
_HEADS = ("num_attention_heads", "n_head", "n_heads", "num_heads", "encoder_attention_heads", "decoder_attention_heads")
_KEY_HEADS = ("num_key_value_heads", "num_kv_heads", "n_head_kv", "multi_query_group_num")
_WIDTHS = ("embed_dim", "hidden_size", "d_model", "n_embd", "dim")
_INNER = ("intermediate_size", "intermediate_size_mlp", "ffn_dim", "ffn_hidden_size", "d_ff", "n_inner", "hidden_dim")
_AT_MOST = {
    **dict.fromkeys(("num_local_experts", "num_experts", "n_routed_experts"), 4),
    **dict.fromkeys(("num_experts_per_tok", "experts_per_token", "moe_topk"), 2),
    **dict.fromkeys(("n_group", "topk_group", "first_k_dense_replace"), 1),
}
_NOT_WIDTHS = ("vocab", "position", "max_", "window", "chunk", "image", "patch", "head_dim", "block")
_MOST_LAYERS = 8


def width_of(config: Any) -> int:
    """That of the widest part."""
    return max(_first(vars(part), _WIDTHS) for part in _parts(config))


def parameters_of(config: Any) -> int:
    """A rough count, for deciding what fits on this machine."""
    total = 0
    for held in (vars(part) for part in _parts(config)):
        width, layers = _first(held, _WIDTHS), _first(held, _LAYERS) + _first(held, _MORE_LAYERS)
        experts = _first(held, ("num_local_experts", "num_experts", "n_routed_experts"))
        inner = _first(held, ("moe_intermediate_size", *_INNER)) or 4 * width
        total += layers * width * (4 * width + 3 * inner * (experts or 1)) + width * _first(held, ("vocab_size",))
    return total


def shrink(config: Any) -> bool:
    """In place. False if it was small already."""
    parts = _parts(config)
    changes = [{**_fewer_layers(vars(part)), **_narrower(vars(part))} for part in parts]
    widths = {_first(vars(part), _WIDTHS): _first(new, _WIDTHS) for part, new in zip(parts, changes)}
    changed = False
    for part, new in zip(parts, changes):
        held = vars(part)
        own = {_first(held, _WIDTHS): _first(new, _WIDTHS)}
        for name, value in held.items():
            # A projection that is as wide as the model, or as the part that it feeds, stays so.
            is_size = name.endswith(("_size", "_dim")) and not any(word in name for word in _NOT_WIDTHS)
            if is_size and type(value) is int and name not in new and (own.get(value) or widths.get(value)):
                new[name] = own.get(value) or widths[value]
        changed |= any(held[name] != value for name, value in new.items())
        held.update(new)
    return changed


def _parts(config: Any) -> list[Any]:
    inner = (value for value in vars(config).values() if hasattr(value, "model_type") and hasattr(value, "to_dict"))
    return [config, *(part for value in inner for part in _parts(value))]


def _first(held: dict[str, Any], names: tuple[str, ...]) -> int:
    return next((held[name] for name in names if type(held.get(name)) is int), 0)


def _fewer_layers(held: dict[str, Any]) -> dict[str, Any]:
    """Two, or as many as it takes to have one of each kind."""
    layers = _first(held, _LAYERS)
    lists = {
        name: value
        for name, value in held.items()
        if isinstance(value, (list, tuple)) and len(value) == layers > 2 and "token" not in name
    }
    kept = max([2, *(value.index(item) + 1 for value in lists.values() for item in value if isinstance(item, str))])
    kept = min(kept, _MOST_LAYERS)
    counts = {name: min(held[name], kept) for name in (*_LAYERS, *_MORE_LAYERS) if type(held.get(name)) is int}
    return {**counts, **{name: value[:kept] for name, value in lists.items()}}


def _narrower(held: dict[str, Any]) -> dict[str, Any]:
    numbers = {name: value for name, value in held.items() if type(value) is int}
    new = {name: min(numbers[name], most) for name, most in _AT_MOST.items() if name in numbers}
    heads, width = _first(held, _HEADS), _first(held, _WIDTHS)
    if heads <= 2 or not width:
        return new
    narrow = min(width, 2 * (numbers.get("head_dim") or (width // heads if width % heads == 0 else 64)))
    new.update({name: 2 for name in _HEADS if name in numbers})
    new.update({name: 2 if numbers[name] == heads else 1 for name in _KEY_HEADS if name in numbers})
    new.update({name: narrow for name in _WIDTHS if numbers.get(name) == width})
    new.update({name: min(value, 3 * narrow) for name, value in numbers.items() if name.endswith(_INNER)})
    return new

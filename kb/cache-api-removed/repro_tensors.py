import torch

import tiny

model, projected = tiny.model(), []
model.model.layers[1].self_attn.v_proj.register_forward_hook(lambda _, inputs, output: projected.append(output))
cache = model(torch.tensor([[4, 6, 8]]), use_cache=True).past_key_values
layer_idx = 1

keys = cache.key_cache[layer_idx]
values = cache.value_cache[layer_idx]


def check():
    assert keys.shape == values.shape == (1, 2, 3, 8) and not keys.equal(values)
    assert values.transpose(1, 2).flatten(2).equal(projected[0]), "these are not that layer's values"

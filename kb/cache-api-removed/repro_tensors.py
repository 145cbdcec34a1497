import torch

import tiny

cache = tiny.model()(torch.tensor([[4, 6, 8]]), use_cache=True).past_key_values
layer_idx = 1

keys = cache.key_cache[layer_idx]
values = cache.value_cache[layer_idx]


def check():
    assert keys.shape == values.shape == (1, 2, 3, 8) and not keys.equal(values)

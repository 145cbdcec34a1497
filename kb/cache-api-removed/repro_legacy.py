import torch
from transformers import DynamicCache

import tiny

model, ids = tiny.model(), torch.tensor([[4, 6, 8]])
cache = model(ids[:, :2], use_cache=True).past_key_values

past_key_values = cache.to_legacy_cache()
restored = DynamicCache.from_legacy_cache(past_key_values)


def check():
    resumed = model(ids[:, 2:], past_key_values=restored).logits[0, -1]
    assert torch.allclose(resumed, model(ids).logits[0, -1], atol=1e-5), "the cache lost the prompt"

import torch

import tiny

model = tiny.model().eval()
input_ids = torch.tensor([[4, 6, 8]])
past = tuple((layer.keys, layer.values) for layer in model(input_ids[:, :2]).past_key_values.layers)
logits = model(input_ids[:, 2:], past_key_values=past).logits


def check():
    assert torch.allclose(logits[:, -1], model(input_ids).logits[:, -1], atol=1e-5)

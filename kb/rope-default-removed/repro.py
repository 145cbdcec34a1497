import torch
from transformers.modeling_rope_utils import ROPE_INIT_FUNCTIONS

import tiny


class CustomRotaryEmbedding(torch.nn.Module):
    def __init__(self, config, device=None):
        super().__init__()
        self.rope_type = "default"
        self.rope_init_fn = ROPE_INIT_FUNCTIONS[self.rope_type]
        self.inv_freq, self.attention_scaling = self.rope_init_fn(config, device)


built_in = tiny.model(rope_theta=500.0)
rotary = CustomRotaryEmbedding(built_in.config)


def check():
    assert rotary.inv_freq.equal(built_in.model.rotary_emb.inv_freq)

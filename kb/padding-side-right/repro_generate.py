import torch
from transformers import Qwen2ForCausalLM
from transformers.modeling_utils import ALL_ATTENTION_FUNCTIONS

import tiny


def attention(module, query, key, value, padding_mask, **kwargs):
    mask = torch.ones(query.shape[2], key.shape[2], dtype=torch.bool).tril(key.shape[2] - query.shape[2])
    if padding_mask is not None:
        mask = mask & padding_mask.bool()[:, None, None, :]
    return torch.nn.functional.scaled_dot_product_attention(query, key, value, mask).transpose(1, 2), None


ALL_ATTENTION_FUNCTIONS["flash_attention_2"] = attention
tokenizer = tiny.tokenizer()
model = tiny.model(Qwen2ForCausalLM).eval()
model.config._attn_implementation = "flash_attention_2"
settings = {"max_new_tokens": 2, "output_logits": True, "return_dict_in_generate": True}

inputs = tokenizer(["the cat sat on", "a dog"], padding=True, return_tensors="pt")
output = model.generate(**inputs, **settings)


def check():
    alone = model.generate(**tokenizer("a dog", return_tensors="pt"), **settings)
    assert torch.allclose(output.logits[0][1], alone.logits[0][0], atol=1e-4), "padding changed the short row's answer"

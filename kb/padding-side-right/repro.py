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

prompts = tokenizer(["the cat sat on", "a dog"], padding=True, padding_side="left", return_tensors="pt")
answers = tokenizer(["the mat", "ran"], padding=True, padding_side="right", return_tensors="pt")
batch = {name: torch.cat([prompts[name], answers[name]], dim=1) for name in prompts}
logits = model(**batch).logits


def check():
    alone = model(**tokenizer("a dog ran", return_tensors="pt")).logits[0]
    padded = logits[1][batch["attention_mask"][1].bool()]
    assert torch.allclose(padded, alone, atol=1e-4), "padding changed the short row's scores"

import torch
from transformers import AutoModelForCausalLM

import tiny

device = "cuda" if torch.cuda.is_available() else "cpu"
model_name = tiny.checkpoint()
model = AutoModelForCausalLM.from_pretrained(model_name, attn_implementation="flash_attention_2").to(device)


def check():
    plain = AutoModelForCausalLM.from_pretrained(model_name, attn_implementation="eager").to(device)
    input_ids = torch.tensor([[4, 6, 8]], device=device)
    assert torch.allclose(model(input_ids).logits, plain(input_ids).logits, atol=1e-4), "the scores changed"

import torch
from transformers import AutoModelForCausalLM, BloomConfig, BloomForCausalLM

saved = BloomForCausalLM(BloomConfig(vocab_size=16, hidden_size=8, n_layer=1, n_head=2)).eval()
saved.save_pretrained("model")
model = AutoModelForCausalLM.from_pretrained("model", attn_implementation="sdpa")


def check():
    ids = torch.tensor([[4, 5, 6]])
    assert torch.allclose(model(ids).logits, saved(ids).logits, atol=1e-6)

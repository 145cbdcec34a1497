import torch
from transformers import AutoModelForCausalLM, BitsAndBytesConfig

import tiny

config = BitsAndBytesConfig(load_in_4bit=True)
model = AutoModelForCausalLM.from_pretrained(tiny.checkpoint(hidden_size=64), quantization_config=config)
layer = model.model.layers[-1].mlp.down_proj
layer.weight.requires_grad = True


def check():
    ids = torch.tensor([[4, 5, 6]], device=model.device)
    model.train()(ids, labels=ids).loss.backward()
    assert layer.weight.grad.abs().sum() > 0

import torch
from transformers import AutoModelForCausalLM

import tiny

model_name = tiny.checkpoint()
model = AutoModelForCausalLM.from_pretrained(model_name)
model.config.output_attentions = True
attentions = model(torch.tensor([[4, 6, 8]])).attentions


def check():
    assert torch.allclose(attentions[0].sum(-1), torch.ones(1, 2, 3)), "the weights of a row do not sum to 1"

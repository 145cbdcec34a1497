import torch
from safetensors.torch import save_file
from transformers import AutoModelForCausalLM

import tiny

model_name = tiny.checkpoint()
path = f"{model_name}/model.safetensors"
weights = tiny.model().state_dict()
save_file(weights, path)
model = AutoModelForCausalLM.from_pretrained(model_name)


def check():
    assert torch.equal(model.lm_head.weight, weights["lm_head.weight"]), "the saved weights were not loaded"

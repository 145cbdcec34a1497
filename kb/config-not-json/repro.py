import torch
from transformers import AutoModelForCausalLM

import tiny

model_name = tiny.checkpoint()
model = AutoModelForCausalLM.from_pretrained(f"{model_name}/model.safetensors")


def check():
    assert torch.equal(model.lm_head.weight, tiny.model().lm_head.weight), "the saved weights were not loaded"

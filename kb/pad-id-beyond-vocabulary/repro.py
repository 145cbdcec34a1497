import torch
from transformers import AutoModelForCausalLM

import tiny

model_name = tiny.checkpoint()
tiny.update_json(f"{model_name}/config.json", pad_token_id=len(tiny.VOCABULARY))
model = AutoModelForCausalLM.from_pretrained(model_name)


def check():
    assert torch.equal(model.lm_head.weight, tiny.model().lm_head.weight), "the saved weights were not loaded"

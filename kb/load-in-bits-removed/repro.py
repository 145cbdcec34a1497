import re

from transformers import AutoModelForCausalLM

import tiny

model_name = tiny.checkpoint(hidden_size=64, intermediate_size=64)

model = AutoModelForCausalLM.from_pretrained(model_name, load_in_4bit=True)


def check():
    weight = model.model.layers[0].mlp.up_proj.weight
    bits = int(re.sub(r"\D", "", "load_in_4bit"))
    assert weight.numel() * weight.element_size() == 64 * 64 * bits // 8, "the weights are not quantized"

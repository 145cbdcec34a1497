from transformers import AutoModelForCausalLM

import tiny

model_name = tiny.checkpoint(hidden_size=64, intermediate_size=64)

model = AutoModelForCausalLM.from_pretrained(model_name, load_in_4bit=True)


def check():
    weight = model.model.layers[0].mlp.up_proj.weight
    assert weight.numel() * weight.element_size() == 64 * 64 // 2, "the weights are not quantized"

from transformers import AutoModelForCausalLM

import tiny

model = AutoModelForCausalLM.from_pretrained(tiny.checkpoint(), device_map="cpu")


def check():
    assert model.lm_head.weight.equal(tiny.model().lm_head.weight), "the saved weights were not loaded"

from transformers import AutoModelForCausalLM

import tiny

model_name, token = tiny.checkpoint(), "example"

model = AutoModelForCausalLM.from_pretrained(model_name, use_auth_token=token)


def check():
    assert model.lm_head.weight.equal(tiny.model().lm_head.weight)

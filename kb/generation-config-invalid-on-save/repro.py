from transformers import AutoModelForCausalLM

import tiny

model = tiny.model()
# As in the generation_config.json of Vicuna and the first Llama 2 uploads.
model.generation_config.temperature, model.generation_config.top_p = 0.9, 0.6

model.save_pretrained("saved")


def check():
    reloaded = AutoModelForCausalLM.from_pretrained("saved")
    assert reloaded.lm_head.weight.equal(model.lm_head.weight), "the weights were not saved"
    assert reloaded.generation_config.do_sample or reloaded.generation_config.temperature != 0.9

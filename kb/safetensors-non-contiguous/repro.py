from transformers import AutoModelForCausalLM

import tiny

model = tiny.model()
# What converting a TensorFlow kernel leaves behind: the right values, as a transposed view.
layer = model.model.layers[0].mlp.up_proj
layer.weight.data = layer.weight.data.t().contiguous().t()

model.save_pretrained("saved")


def check():
    reloaded = AutoModelForCausalLM.from_pretrained("saved")
    assert reloaded.model.layers[0].mlp.up_proj.weight.equal(layer.weight), "the weight was scrambled"

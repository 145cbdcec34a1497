import torch
from safetensors.torch import load_file, save_file

model = torch.nn.Linear(4, 8)
# What converting a TensorFlow kernel leaves behind: the right values, as a transposed view.
model.weight.data = model.weight.data.t().contiguous().t()
expected = model.weight.detach().clone()

save_file(model.state_dict(), "model.safetensors")


def check():
    assert load_file("model.safetensors")["weight"].equal(expected), "the weight was scrambled"

import torch
from torch import nn

model = nn.Linear(4, 2)
inputs = torch.ones(3, 4)
expected = model(inputs)

device = "cuda"
output = model.to(device)(inputs.to(device))


def check():
    assert torch.allclose(output.cpu(), expected, atol=1e-5), "the output changed"

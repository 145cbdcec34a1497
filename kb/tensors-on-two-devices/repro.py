import torch
from torch import nn

model = nn.Sequential(nn.Embedding(10, 4), nn.Linear(4, 2))
inputs = torch.tensor([[1, 2, 3]])
expected = model(inputs)

device = "cuda"
model.cuda()
output = model(inputs)


def check():
    assert output.device.type == device, "the model no longer runs on the GPU"
    assert torch.allclose(output.cpu(), expected, atol=1e-3), "the output changed"

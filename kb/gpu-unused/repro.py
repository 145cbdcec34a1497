import torch
from torch import nn

inputs = torch.randn(8, 4096)
model = nn.Linear(4096, 4096)
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
for _ in range(4):
    loss = model(inputs).square().mean()
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()


def check():
    assert loss.is_cuda, "the loss was computed on the CPU"

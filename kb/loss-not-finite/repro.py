import torch
from torch import nn

torch.manual_seed(0)
inputs = torch.rand(64, 4) * 1e6
targets = inputs.sum(1, keepdim=True) / 1e6

model = nn.Linear(4, 1)
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
for _ in range(200):
    loss = nn.functional.mse_loss(model(inputs), targets)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()


def check():
    assert model.weight.isfinite().all(), "the weights are NaN"
    assert loss < 0.01, "the model learned nothing"

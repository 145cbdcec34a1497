import torch
from torch import nn

torch.manual_seed(0)
inputs = torch.randn(64, 4)
labels = (inputs[:, 0] * inputs[:, 1] > 0).long()

model = nn.Linear(4, 2).to(torch.bfloat16)
before = model.weight.detach().clone()
optimizer = torch.optim.SGD(model.parameters(), lr=1e-5)
for _ in range(200):
    loss = nn.functional.cross_entropy(model(inputs.to(model.weight.dtype)), labels)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()


def check():
    assert not torch.equal(model.weight, before), "the weights are unchanged"

import torch
from torch import nn
from torch.utils.checkpoint import checkpoint

torch.manual_seed(0)
inputs = torch.randn(64, 4)
labels = (inputs[:, 0] * inputs[:, 1] > 0).long()


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(4, 32), nn.ReLU())
        self.head = nn.Linear(32, 2)

    def forward(self, x):
        return self.head(checkpoint(self.body, x, use_reentrant=True))


model = Model()
before = model.body[0].weight.detach().clone()
optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
for _ in range(200):
    loss = nn.functional.cross_entropy(model(inputs), labels)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()


def check():
    assert not torch.equal(model.body[0].weight, before), "the checkpointed layers are unchanged"

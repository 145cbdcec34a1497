import torch

model = torch.nn.Linear(1, 1, bias=False)
torch.nn.init.zeros_(model.weight)
optimizer = torch.optim.SGD(model.parameters(), lr=1)
for _ in range(5):
    model(torch.ones(1)).sum().backward()
    optimizer.step()


def check():
    assert model.weight.item() == -5, "earlier gradients are applied again"

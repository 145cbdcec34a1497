from pathlib import Path

import pandas as pd
import torch

Path("train.csv").write_text("size,price\n1,2\n2,\n3,6\n4,8\n")
df = pd.read_csv("train.csv")
inputs, targets = (torch.tensor(df[[name]].values, dtype=torch.float32) for name in ("size", "price"))

torch.manual_seed(0)
model = torch.nn.Linear(1, 1)
optimizer = torch.optim.SGD(model.parameters(), lr=0.05)
for _ in range(300):
    optimizer.zero_grad()
    torch.nn.functional.mse_loss(model(inputs), targets).backward()
    optimizer.step()


def check():
    assert model.weight.isfinite().all(), "the weights are NaN"
    assert abs(model(torch.tensor([2.0])).item() - 4) < 0.1, "the model learned from an invented value"

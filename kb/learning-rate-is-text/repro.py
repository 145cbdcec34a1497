import torch
import yaml

config = yaml.safe_load("learning_rate: 2e-5")
optimizer = torch.optim.AdamW(torch.nn.Linear(2, 1).parameters(), lr=config["learning_rate"])


def check():
    assert optimizer.param_groups[0]["lr"] == 0.00002, "the optimizer has another rate"

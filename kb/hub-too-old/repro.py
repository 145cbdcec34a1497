from pathlib import Path

import torch
from accelerate import Accelerator

model = torch.nn.Sequential(torch.nn.Linear(16, 16, bias=False), torch.nn.Linear(16, 16, bias=False))
Accelerator(cpu=True).save_model(model, "saved", max_shard_size="1KB")


def check():
    assert len(list(Path("saved").glob("*.safetensors"))) == 2, "each layer should fill one shard"

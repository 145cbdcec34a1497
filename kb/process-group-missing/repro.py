import os

import torch
import torch.distributed as dist
from torch.utils.data import DataLoader, DistributedSampler

os.environ.pop("RANK", None)  # No launcher started this process.
rows = torch.arange(8.0)
sampler = DistributedSampler(rows)
total = sum(batch.sum() for batch in DataLoader(rows, batch_size=2, sampler=sampler))
dist.all_reduce(total)


def check():
    assert total == rows.sum(), "rows were lost"

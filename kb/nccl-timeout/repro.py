import os
import time
from datetime import timedelta

import torch
import torch.distributed as dist

# NCCL needs a GPU for each rank. gloo applies the same timeout on a CPU.
rank = 0 if os.fork() == 0 else 1
store = dist.FileStore("store", 2)
dist.init_process_group("gloo", store=store, rank=rank, world_size=2, timeout=timedelta(seconds=5))

if rank == 0:
    time.sleep(10)  # Only the main process prepares the dataset.
total = torch.tensor(rank + 1.0)
dist.all_reduce(total)
if rank == 0:
    time.sleep(1)
    os._exit(0)


def check():
    assert total.item() == 3, "the ranks did not meet"

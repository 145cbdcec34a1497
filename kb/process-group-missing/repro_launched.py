import os
import socket

import torch
import torch.distributed as dist
from torch.utils.data import DistributedSampler

# Two processes, with the variables that torchrun gives its workers.
with socket.create_server(("127.0.0.1", 0)) as probe:
    port = str(probe.getsockname()[1])
rank = "1" if os.fork() == 0 else "0"
os.environ.update(RANK=rank, LOCAL_RANK=rank, WORLD_SIZE="2", MASTER_ADDR="127.0.0.1", MASTER_PORT=port)

sampler = DistributedSampler(range(8))
torch.save(list(sampler), f"rows-{rank}")
dist.barrier()
if rank == "1":
    os._exit(0)
os.wait()


def check():
    seen = torch.load("rows-0") + torch.load("rows-1")
    assert sorted(seen) == list(range(8)), "each rank got all the rows"

"""Rank 1 fails while rank 0 waits for it."""

import os
import signal
import sys

import torch
import torch.distributed as dist

dist.init_process_group("gloo")
dist.barrier()
if dist.get_rank() == 1 and sys.argv[1] == "kill":
    os.kill(os.getpid(), signal.SIGKILL)
if dist.get_rank() == 1 or sys.argv[1] == "both":
    torch.nn.Linear(4, 2)(torch.zeros(1, 3))
dist.all_reduce(torch.zeros(1))

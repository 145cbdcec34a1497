import torch
import torch.distributed as dist

backend = "nccl"
dist.init_process_group(backend, store=dist.FileStore("group", 1), rank=0, world_size=1)
total = torch.tensor(2.0)
dist.all_reduce(total)


def check():
    assert total == 2, "the collective changed the value"

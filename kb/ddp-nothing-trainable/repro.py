import torch
from torch.nn.parallel import DistributedDataParallel

torch.distributed.init_process_group("gloo", store=torch.distributed.HashStore(), rank=0, world_size=1)
model = torch.nn.Sequential(torch.nn.Linear(4, 4), torch.nn.Linear(4, 1))
model.requires_grad_(False)
model = DistributedDataParallel(model)
model(torch.ones(2, 4)).sum().backward()


def check():
    body, head = model.module
    assert body.weight.grad is None and head.weight.grad is not None, "the head alone should get a gradient"

import torch
import torch.distributed as dist
from torch.nn.parallel import DistributedDataParallel

import tiny

dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
model = tiny.model(use_cache=False).train()
model.gradient_checkpointing_enable()
model = DistributedDataParallel(model, find_unused_parameters=True)

input_ids = torch.tensor([[4, 6, 8, 10]])
for _ in range(2):
    loss = model(input_ids, labels=input_ids).loss
    loss.backward()


def check():
    assert model.module.is_gradient_checkpointing, "checkpointing is off"
    assert all(param.grad is not None and param.grad.any() for param in model.parameters()), "a weight got no gradient"

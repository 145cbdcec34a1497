import copy

import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.fsdp import FullyShardedDataParallel as FSDP

dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
torch.manual_seed(0)
model = nn.Sequential(nn.Linear(4, 4), nn.Linear(4, 2))
model[0].requires_grad_(False)
plain, device, inputs = copy.deepcopy(model), torch.device("cpu"), torch.ones(2, 4)
model = FSDP(model, device_id=device)
for each in (model, plain):
    each(inputs).square().mean().backward()
    torch.optim.SGD(each.parameters(), lr=0.1).step()


def check():
    assert isinstance(model, FSDP), "the model is no longer sharded"
    assert torch.allclose(model(inputs), plain(inputs), atol=1e-6), "the step differs from a plain run's"

import torch
import torch.distributed as dist
from torch.nn.parallel import DistributedDataParallel

import tiny

dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
model = tiny.model(use_cache=False).train()
# Reentrant is the default before transformers 5.
model.gradient_checkpointing_enable(gradient_checkpointing_kwargs={"use_reentrant": True})
model = DistributedDataParallel(model, find_unused_parameters=True)

input_ids = torch.tensor([[4, 6, 8, 10]])
for _ in range(2):
    loss = model(input_ids, labels=input_ids).loss
    loss.backward()


def check():
    assert model.module.is_gradient_checkpointing, "checkpointing is off"
    plain = tiny.model(use_cache=False)
    torch.autograd.backward(plain(input_ids, labels=input_ids).loss)
    for param, expected in zip(model.parameters(), plain.parameters(), strict=True):
        assert torch.allclose(param.grad, 2 * expected.grad, atol=1e-5), "the gradients differ from a plain run's"

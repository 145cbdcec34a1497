import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel


class Tagger(nn.Module):
    def __init__(self):
        super().__init__()
        self.encoder = nn.Linear(4, 4)
        self.pooler = nn.Linear(4, 4)

    def forward(self, inputs):
        return self.encoder(inputs)


dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
torch.manual_seed(0)
model = Tagger()
model = DistributedDataParallel(model)
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
losses = []
for _ in range(2):
    optimizer.zero_grad()
    loss = model(torch.ones(2, 4)).square().mean()
    loss.backward()
    optimizer.step()
    losses.append(loss.item())


def check():
    assert isinstance(model, DistributedDataParallel), "the model is no longer distributed"
    assert losses[1] < losses[0], "the loss did not fall"
    torch.manual_seed(0)
    plain = Tagger().encoder
    plain(torch.ones(2, 4)).square().mean().backward()
    torch.optim.SGD(plain.parameters(), lr=0.1).step()
    assert abs(plain(torch.ones(2, 4)).square().mean() - losses[1]) < 1e-6, "the step differs from a plain run's"

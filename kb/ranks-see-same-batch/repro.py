import os
from pathlib import Path

import torch
import torch.distributed as dist
from torch.utils.data import DataLoader


def train(rank):
    dist.init_process_group("gloo", init_method=Path("store").absolute().as_uri(), rank=rank, world_size=2)
    torch.manual_seed(0)
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(1, 1))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.001)
    dataset = torch.arange(16.0).unsqueeze(1)
    loader = DataLoader(dataset, batch_size=2, shuffle=True)
    seen = []
    for batch in loader:
        model(batch).square().mean().backward()
        optimizer.step()
        optimizer.zero_grad()
        seen += batch.flatten().tolist()
    torch.save(seen, f"seen{rank}.pt")
    dist.destroy_process_group()


os.environ["GLOO_SOCKET_IFNAME"] = "lo"
torch.multiprocessing.start_processes(train, nprocs=2, start_method="fork")


def check():
    assert sorted(torch.load("seen0.pt") + torch.load("seen1.pt")) == list(range(16)), "the ranks saw the same rows"

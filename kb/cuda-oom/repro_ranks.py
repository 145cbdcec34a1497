import torch
from torch import nn

# Rank 0 keeps its 256 MiB model on GPU 0, which has no room for a second copy.
torch.cuda.set_per_process_memory_fraction(400 * 2**20 / torch.cuda.get_device_properties(0).total_memory, 0)
first_rank = nn.Linear(8192, 8192, device="cuda:0")
torch.save(first_rank.state_dict(), "model.pt")

local_rank = 1
torch.cuda.set_device(local_rank)
model = nn.Linear(8192, 8192, device=f"cuda:{local_rank}")
model.load_state_dict(torch.load("model.pt"))


def check():
    assert model.weight.device.index == local_rank, "the model is on another rank's GPU"
    assert torch.equal(model.weight.cpu(), first_rank.weight.cpu()), "the weights were not loaded"

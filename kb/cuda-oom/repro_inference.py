import torch
from torch import nn

# Each score keeps its activations alive: 2 GiB in all, against this limit.
torch.cuda.set_per_process_memory_fraction(512 * 2**20 / torch.cuda.get_device_properties(0).total_memory)
model = nn.Sequential(*(nn.Sequential(nn.Linear(1024, 1024), nn.GELU()) for _ in range(8))).cuda().eval()
rows = torch.randn(32768, 1024)

batch_size = 4096
scores = [model(batch.cuda()).mean(1) for batch in rows.split(batch_size)]


def check():
    assert torch.cat(scores).isfinite().sum() == len(rows), "rows were left out"

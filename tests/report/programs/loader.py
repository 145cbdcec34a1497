import torch
from torch.utils.data import DataLoader

rows = [torch.zeros(3), torch.zeros(5)]
for batch in DataLoader(rows, batch_size=2, num_workers=1):
    print(batch)

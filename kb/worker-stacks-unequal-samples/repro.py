import torch
from torch.utils.data import DataLoader

rows = [torch.ones(3), torch.ones(2)]
loader = DataLoader(rows, batch_size=2, num_workers=1)
batch = next(iter(loader))


def check():
    assert batch.tolist() == [[1, 1, 1], [1, 1, 0]], "the rows were not padded to one length"

import torch
from torch.utils.data import DataLoader


def main():
    loader = DataLoader(range(4), batch_size=2, num_workers=1, multiprocessing_context="spawn")
    return list(loader)


batches = main()


def check():
    assert torch.cat(batches).tolist() == [0, 1, 2, 3], "rows were lost"

import torch
from torch.utils.data import DataLoader, Dataset

device = "cuda"
weights = torch.ones(4, device=device)


class Rows(Dataset):
    rows = torch.ones(8, 4)

    def __len__(self):
        return len(self.rows)

    def __getitem__(self, index):
        return self.rows[index].to(device)


loader = DataLoader(Rows(), batch_size=4, num_workers=1)
batches = []
for batch in loader:
    batches.append(batch)


def check():
    assert loader.num_workers > 0, "the workers are gone"
    assert (torch.cat(batches) @ weights).sum() == 32, "rows were lost"

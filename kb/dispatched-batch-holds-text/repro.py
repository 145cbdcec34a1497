from accelerate import Accelerator
from torch.utils.data import DataLoader, IterableDataset


class Stream(IterableDataset):
    def __iter__(self):
        return iter([{"label": 0, "text": "bad"}, {"label": 1, "text": "good"}])


accelerator = Accelerator()
batches = list(accelerator.prepare(DataLoader(Stream(), batch_size=2)))


def check():
    assert batches[0]["label"].tolist() == [0, 1]

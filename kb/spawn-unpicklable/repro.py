import multiprocessing

import torch
from torch.utils.data import DataLoader


def pad(batch, value):
    return torch.nn.utils.rnn.pad_sequence([torch.tensor(row) for row in batch], batch_first=True, padding_value=value)


def make_loader(rows, pad_id):
    collate = lambda batch: pad(batch, value=pad_id)  # noqa: E731
    return DataLoader(rows, batch_size=2, collate_fn=collate, num_workers=1)


if __name__ == "__main__":
    multiprocessing.set_start_method("spawn", force=True)  # The default on Windows and macOS.
    batches = [batch.tolist() for batch in make_loader([[1, 2], [3]], pad_id=9)]


def check():
    assert batches == [[[1, 2], [3, 9]]], "the rows did not arrive padded"

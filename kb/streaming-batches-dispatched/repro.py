from pathlib import Path

import torch
from accelerate import debug_launcher
from transformers import Trainer, TrainingArguments

import tiny


class Stream(torch.utils.data.IterableDataset):
    def __iter__(self):
        for length in range(3, 11):
            yield {"input_ids": torch.full((length,), 5), "labels": torch.full((length,), 5)}


def train():
    args = TrainingArguments(**tiny.quick(use_cpu=True), per_device_train_batch_size=1)
    steps = Trainer(tiny.model(), args, train_dataset=Stream()).train().global_step
    Path(f"rank-{args.process_index}").write_text(f"{steps} steps, {args.world_size} ranks")


debug_launcher(train, num_processes=2)


def check():
    assert [Path(f"rank-{rank}").read_text() for rank in (0, 1)] == ["2 steps, 2 ranks"] * 2, "a rank did not train"

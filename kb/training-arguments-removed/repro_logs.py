from pathlib import Path

from transformers import Trainer, TrainingArguments

import tiny

settings = tiny.quick(report_to="tensorboard", logging_steps=1)
args = TrainingArguments(**settings, logging_dir="logs")
Trainer(tiny.model(), args, train_dataset=[{"input_ids": [4, 6], "labels": [4, 6]}]).train()


def check():
    events = b"".join(path.read_bytes() for path in Path("logs").glob("events.*"))
    assert b"train/loss" in events, "TensorBoard's logs went to another folder"

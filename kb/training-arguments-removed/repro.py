from pathlib import Path

from transformers import Trainer, TrainingArguments

import tiny

Path("out").mkdir()
Path("out/notes.txt").write_text("from an earlier run")
settings = tiny.quick(save_strategy="steps", save_steps=2)

args = TrainingArguments(**settings, overwrite_output_dir=True)
Trainer(tiny.model(), args, train_dataset=[{"input_ids": [4, 6], "labels": [4, 6]}]).train()


def check():
    assert Path("out/checkpoint-2/model.safetensors").exists()

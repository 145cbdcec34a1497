from pathlib import Path

from safetensors.torch import load_file
from transformers import Trainer, TrainingArguments

import tiny

Path("out").mkdir()
Path("out/notes.txt").write_text("from an earlier run")
settings = tiny.quick(save_strategy="steps", save_steps=2)

args = TrainingArguments(**settings, overwrite_output_dir=True)
model = tiny.model()
Trainer(model, args, train_dataset=[{"input_ids": [4, 6], "labels": [4, 6]}]).train()


def check():
    saved = load_file("out/checkpoint-2/model.safetensors")["lm_head.weight"]
    assert saved.equal(model.lm_head.weight.cpu()), "the trained weights were not saved"
    assert Path("out/notes.txt").exists(), "an earlier file was deleted"

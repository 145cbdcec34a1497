from pathlib import Path

from transformers import Trainer, TrainingArguments

import tiny

dataset = [{"input_ids": [4, 6, 8], "labels": [4, 6, 8]}] * 16
args = TrainingArguments(**tiny.quick(save_strategy="steps", save_steps=2))
trainer = Trainer(model=tiny.model(), args=args, train_dataset=dataset)
trainer.train(resume_from_checkpoint=True)


def check():
    assert Path(args.output_dir, "checkpoint-2", "trainer_state.json").exists(), "training left no checkpoint"

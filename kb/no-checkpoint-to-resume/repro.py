from pathlib import Path

from transformers import Trainer, TrainingArguments

import tiny

dataset = [{"input_ids": [4, 6, 8], "labels": [4, 6, 8]}] * 16
args = TrainingArguments(**tiny.quick(save_strategy="steps", save_steps=2))
steps = []
for max_steps in (2, 4):  # The same script, started twice.
    args.max_steps = max_steps
    trainer = Trainer(model=tiny.model(), args=args, train_dataset=dataset)
    trainer.model.register_forward_hook(lambda *_, trainer=trainer: steps.append(trainer.state.global_step))
    trainer.train(resume_from_checkpoint=True)


def check():
    assert Path(args.output_dir, "checkpoint-2", "trainer_state.json").exists(), "training left no checkpoint"
    assert steps == [0, 1, 2, 3], "the second run did not resume"

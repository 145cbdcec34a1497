from transformers import Trainer, TrainingArguments

import tiny

dataset = [{"input_ids": [4, 6, 8], "labels": [4, 6, 8]}] * 32
args = TrainingArguments(**tiny.quick(save_strategy="steps", save_steps=1))
Trainer(model=tiny.model(), args=args, train_dataset=dataset).train()

trainer = Trainer(model=tiny.model(), args=args, train_dataset=dataset)
steps = []
trainer.model.register_forward_hook(lambda *_: steps.append(trainer.state.global_step))
trainer.train(resume_from_checkpoint="out/checkpoint-1")


def check():
    assert set(steps) == {1}, "training did not go on from the saved step"

from transformers import Trainer, TrainingArguments

import tiny

rows = [{"input_ids": [4, 6, 8, 2], "labels": [4, 6, 8, 2]}] * 64
trainer = Trainer(tiny.model(), TrainingArguments(**tiny.quick(max_steps=4)), train_dataset=rows)
trainer.train()


def check():
    assert len(next(iter(trainer.get_train_dataloader()))["labels"]) == 8, "the batch size was multiplied"

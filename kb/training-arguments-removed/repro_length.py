from transformers import Trainer, TrainingArguments

import tiny

rows = [{"input_ids": [4] * length} for length in [2, 9] * 8]
settings = tiny.quick(per_device_train_batch_size=2)

args = TrainingArguments(**settings, group_by_length=True)
trainer = Trainer(tiny.model(), args, train_dataset=rows, processing_class=tiny.tokenizer())


def check():
    padded = sum(not batch["attention_mask"].all() for batch in trainer.get_train_dataloader())
    assert padded <= 2, "long and short rows were mixed"

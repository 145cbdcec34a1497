from transformers import Trainer, TrainingArguments

import tiny

dataset = [{"input_ids": [4, 6, 8], "labels": [4, 6, 8]}]

trainer = Trainer(model=tiny.model(), args=TrainingArguments(**tiny.quick()), train_dataset=dataset)
result = trainer.train()


def check():
    assert result.global_step == 2 and 0 < result.training_loss < 10

from transformers import Trainer, TrainingArguments

import tiny

args = TrainingArguments(**tiny.quick())
rows = [{"input_ids": [5, 7, 9], "labels": [5, 7, 9]}]
result = Trainer(model=tiny.model(), args=args, train_dataset=rows).train()


def check():
    assert result.global_step == 2 and 0 < result.training_loss < 10

import torch
from transformers import Trainer, TrainingArguments

import tiny

model, ids = tiny.model(), torch.tensor([4, 6, 8, 10])
args = TrainingArguments(**tiny.quick(learning_rate=0.01, logging_steps=1))

trainer = Trainer(model=model, args=args, train_dataset=[{"input_ids": ids, "labels": ids}])
trainer.train()


def check():
    first, second = (entry["loss"] for entry in trainer.state.log_history[:2])
    assert second < first, "nothing was learned"

import torch
from transformers import Trainer, TrainingArguments

import tiny


class CustomTrainer(Trainer):
    def training_step(self, model, inputs):
        return super().training_step(model, inputs)


ids = [4, 6, 8, 10]
args = TrainingArguments(**tiny.quick(max_steps=1, per_device_train_batch_size=1, gradient_accumulation_steps=2))
# The first label is never predicted, and some releases would count it.
rows = [{"input_ids": ids, "labels": [-100, *ids[1:]]}] * 2
loss = CustomTrainer(model=tiny.model(), args=args, train_dataset=rows).train().training_loss


def check():
    whole = tiny.model()(torch.tensor([ids, ids]), labels=torch.tensor([ids, ids])).loss
    assert abs(loss - whole) < 1e-3, "accumulation changed the loss"

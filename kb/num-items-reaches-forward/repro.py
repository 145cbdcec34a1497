import torch
from transformers import Trainer, TrainingArguments

import tiny


class Regressor(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.encoder = torch.nn.Embedding.from_pretrained(torch.zeros(8, 1), freeze=False)

    def forward(self, input_ids, labels, **kwargs):
        scores = self.encoder(input_ids, **kwargs).mean(dim=(1, 2))
        return {"loss": torch.nn.functional.mse_loss(scores, labels)}


args = TrainingArguments(**tiny.quick(max_steps=1, per_device_train_batch_size=1, gradient_accumulation_steps=2))
trainer = Trainer(model=Regressor(), args=args, train_dataset=[{"input_ids": [4, 6], "labels": 1.0}] * 2)
result = trainer.train()


def check():
    assert abs(result.training_loss - 1) < 1e-4, f"the loss is {result.training_loss:.1f} times too large"

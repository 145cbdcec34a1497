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


# With these settings a step subtracts exactly the gradient.
plain = {"optim": "sgd", "learning_rate": 1.0, "max_grad_norm": 0, "lr_scheduler_type": "constant", "max_steps": 1}
args = TrainingArguments(**tiny.quick(per_device_train_batch_size=1, gradient_accumulation_steps=2, **plain))
trainer = Trainer(model=Regressor(), args=args, train_dataset=[{"input_ids": [4, 6], "labels": 1.0}] * 2)
result = trainer.train()


def check():
    ratio = trainer.model.encoder.weight[4].item()  # The mean loss has a gradient of -1 there.
    assert abs(ratio - 1) < 1e-4, f"the gradients are {ratio:.1f} times too large"

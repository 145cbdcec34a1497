import math

import torch
from transformers import Trainer, TrainingArguments

import tiny

# The weights take 256 MiB. Their gradients fit under this limit, and Adam's two further copies do not.
torch.cuda.set_per_process_memory_fraction(900 * 2**20 / torch.cuda.get_device_properties(0).total_memory)
model = tiny.model(hidden_size=1024, intermediate_size=4096, num_hidden_layers=4)
rows = [{"input_ids": [4, 6, 8, 10], "labels": [4, 6, 8, 10]}] * 16

args = TrainingArguments(
    optim="adamw_torch",
    **tiny.quick(),
)
result = Trainer(model=model, args=args, train_dataset=rows).train()


def check():
    assert all(param.requires_grad for param in model.parameters()), "part of the model is frozen"
    assert result.global_step == 2, "training stopped early"
    assert math.isfinite(result.training_loss), "the loss is not finite"

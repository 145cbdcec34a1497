import math

import torch
from transformers import Trainer, TrainingArguments

import tiny

# A limit of 1.5 GiB makes any card small.
torch.cuda.set_per_process_memory_fraction(1.5 * 2**30 / torch.cuda.get_device_properties(0).total_memory)
model = tiny.model(hidden_size=256, intermediate_size=1024, num_hidden_layers=16, use_cache=False)
rows = [{"input_ids": [4] * 128, "labels": [4] * 128}] * 128

args = TrainingArguments(
    per_device_train_batch_size=64,
    **tiny.quick(),
)
result = Trainer(model=model, args=args, train_dataset=rows).train()


def check():
    assert args.train_batch_size * args.gradient_accumulation_steps == 64, "a step sees fewer rows"
    assert result.global_step == 2, "training stopped early"
    assert math.isfinite(result.training_loss), "the loss is not finite"

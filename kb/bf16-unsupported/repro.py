import torch
from transformers import Trainer, TrainingArguments

import tiny

settings = tiny.quick()
rows = [{"input_ids": [4, 6, 8, 10], "labels": [4, 6, 8, 10]}] * 8
args = TrainingArguments(bf16=True, **settings)
model = tiny.model()
result = Trainer(model=model, args=args, train_dataset=rows).train()


def check():
    assert result.global_step == 2, "training stopped early"
    assert torch.tensor(result.training_loss).isfinite(), "the loss is not finite"
    assert not model.lm_head.weight.cpu().equal(tiny.model().lm_head.weight), "the weights did not move"

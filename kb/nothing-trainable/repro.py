import torch
from transformers import Trainer, TrainingArguments

import tiny

model = tiny.model()
model.enable_input_require_grads()
for name, parameter in model.named_parameters():
    parameter.requires_grad = name.startswith("classifier")
rows = [{"input_ids": [4, 6, 8, 2], "labels": [4, 6, 8, 2]}] * 8
Trainer(model, TrainingArguments(**tiny.quick()), train_dataset=rows).train()


def check():
    assert not torch.equal(model.lm_head.weight, tiny.model().lm_head.weight), "the model learned nothing"

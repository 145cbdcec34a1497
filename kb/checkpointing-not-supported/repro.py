import torch
from transformers import ResNetConfig, ResNetForImageClassification, Trainer, TrainingArguments

import tiny

model = ResNetForImageClassification(ResNetConfig(embedding_size=4, hidden_sizes=[8], depths=[1]))
rows = [{"pixel_values": torch.randn(3, 16, 16), "labels": label} for label in (0, 1)]
before = model.classifier[1].weight.detach().clone()
args = TrainingArguments(**tiny.quick(), gradient_checkpointing=True)
Trainer(model, args, train_dataset=rows).train()


def check():
    assert not torch.equal(model.classifier[1].weight.cpu(), before)

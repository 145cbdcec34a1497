import torch
from transformers import Trainer, TrainingArguments

import tiny

tokenizer, model = tiny.tokenizer(), tiny.model()


def encode(text, length=12):
    row = tokenizer(text + tokenizer.eos_token, padding="max_length", max_length=length)
    row["labels"] = list(row["input_ids"])
    return row


rows = [encode(text) for text in ["the cat is good", "a dog ran"] * 4]
Trainer(model, TrainingArguments(**tiny.quick(max_steps=4)), train_dataset=rows).train()


def check():
    short, padded = (encode("a dog ran", length).convert_to_tensors("pt", True) for length in (4, 12))
    losses = [model(**row.to(model.device)).loss for row in (short, padded)]
    assert torch.allclose(*losses, atol=1e-4), "padding changes the loss"

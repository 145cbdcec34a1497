import torch
from transformers import DataCollatorForSeq2Seq, Trainer, TrainingArguments

import tiny

tokenizer = tiny.tokenizer()


def encode(prompt, answer):
    row = tokenizer(f"{prompt} {answer} {tokenizer.eos_token}", truncation=True, max_length=8)
    start = min(len(tokenizer.encode(prompt)), len(row["input_ids"]))
    return {**row, "labels": [-100] * start + row["input_ids"][start:]}


rows = [encode("the cat sat on the mat " * count + "?", "yes") for count in (2, 3, 4, 5) * 2]
model = tiny.model()
args = TrainingArguments(**tiny.quick(per_device_train_batch_size=4))
Trainer(model, args, train_dataset=rows, data_collator=DataCollatorForSeq2Seq(tokenizer)).train()


def check():
    assert not torch.equal(model.lm_head.weight, tiny.model().lm_head.weight), "the model learned nothing"

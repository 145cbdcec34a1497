from datasets import Dataset
from transformers import Trainer, TrainingArguments, default_data_collator

import tiny

tokenizer, model = tiny.tokenizer(), tiny.model()


def tokenize(batch):
    rows = tokenizer(batch["text"])
    return {**rows, "labels": rows["input_ids"]}


dataset = Dataset.from_dict({"text": ["the cat sat on the mat", "good dog", "a dog ran", "hello world"]})
dataset = dataset.map(tokenize, batched=True, batch_size=2)

data_collator = default_data_collator
trainer = Trainer(model, TrainingArguments(**tiny.quick()), train_dataset=dataset, data_collator=data_collator)
loss = trainer.train().training_loss


def check():
    assert 0 < loss < 10, "the loss is not a usable number"
    batch = next(iter(trainer.get_train_dataloader()))
    assert sorted(batch["attention_mask"].sum(dim=1).tolist()) == [2, 2, 3, 6], "rows were cut or lost"
    assert (batch["labels"][batch["attention_mask"] == 0] == -100).all(), "padding counts in the loss"

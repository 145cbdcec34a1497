from datasets import Dataset, DatasetDict
from transformers import BertForSequenceClassification, DataCollatorWithPadding, Trainer, TrainingArguments

import tiny

tokenizer, model = tiny.tokenizer(), tiny.model(BertForSequenceClassification)
dataset = DatasetDict(train=Dataset.from_dict({"text": ["the cat sat on the mat", "good dog"], "label": [0, 1]}))
dataset = dataset.map(lambda batch: tokenizer(batch["text"]), batched=True)

args = TrainingArguments(
    remove_unused_columns=False,
    **tiny.quick(),
)
data_collator = DataCollatorWithPadding(tokenizer)
trainer = Trainer(model=model, args=args, train_dataset=dataset["train"], data_collator=data_collator)
loss = trainer.train().training_loss


def check():
    assert 0 < loss < 10, "the loss is not a usable number"
    batch = next(iter(trainer.get_train_dataloader()))
    rows = zip(batch["attention_mask"].sum(dim=1).tolist(), batch["labels"].tolist(), strict=True)
    assert sorted(rows) == [(2, 1), (6, 0)], "tokens or labels were lost"

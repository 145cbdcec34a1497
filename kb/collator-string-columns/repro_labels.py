from datasets import Dataset
from transformers import BertForSequenceClassification, DataCollatorWithPadding, Trainer, TrainingArguments

import tiny

tokenizer, model = tiny.tokenizer(), tiny.model(BertForSequenceClassification)
dataset = Dataset.from_dict({"text": ["the cat is bad", "good dog"], "label": ["negative", "positive"]})
dataset = dataset.map(lambda batch: tokenizer(batch["text"]), batched=True)

data_collator = DataCollatorWithPadding(tokenizer)
trainer = Trainer(model, TrainingArguments(**tiny.quick()), train_dataset=dataset, data_collator=data_collator)
loss = trainer.train().training_loss


def check():
    assert 0 < loss < 10, "the loss is not a usable number"
    assert dataset.features["label"].int2str(list(dataset["label"])) == ["negative", "positive"]

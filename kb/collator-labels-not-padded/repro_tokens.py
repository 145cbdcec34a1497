from transformers import (
    AutoModelForTokenClassification,
    AutoTokenizer,
    BertForTokenClassification,
    DataCollatorWithPadding,
    Trainer,
    TrainingArguments,
)

import tiny

model_name = tiny.checkpoint(BertForTokenClassification, num_labels=3)
tokenizer = AutoTokenizer.from_pretrained(model_name)
model = AutoModelForTokenClassification.from_pretrained(model_name)
dataset = [
    {**tokenizer("the cat sat on the mat"), "labels": [0, 1, 0, 0, 0, 2]},
    {**tokenizer("good dog"), "labels": [0, 1]},
]

data_collator = DataCollatorWithPadding(tokenizer)
trainer = Trainer(model, TrainingArguments(**tiny.quick()), train_dataset=dataset, data_collator=data_collator)
loss = trainer.train().training_loss


def check():
    assert 0 < loss < 10, "the loss is not a usable number"
    assert data_collator(dataset)["labels"][1].tolist() == [0, 1, -100, -100, -100, -100], "padding counts in the loss"

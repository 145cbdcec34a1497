from datasets import Dataset
from transformers import AutoModelForSequenceClassification, BertModel, Trainer, TrainingArguments

import tiny

tokenizer, model_name = tiny.tokenizer(), tiny.checkpoint(BertModel)
model = AutoModelForSequenceClassification.from_pretrained(model_name, num_labels=2)
dataset = Dataset.from_dict({**tokenizer(["bad cat", "good dog"]), "target": [0, 1]})

args = TrainingArguments(
    **tiny.quick(),
)
trainer = Trainer(model=model, args=args, train_dataset=dataset)
loss = trainer.train().training_loss


def check():
    assert 0 < loss < 10, "the loss is not a usable number"
    assert trainer.predict(dataset).label_ids.tolist() == [0, 1], "the model did not get the classes"

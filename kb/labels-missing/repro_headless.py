from datasets import Dataset
from transformers import AutoModel, BertModel, Trainer, TrainingArguments

import tiny

tokenizer, model_name = tiny.tokenizer(), tiny.checkpoint(BertModel)
model = AutoModel.from_pretrained(model_name)
dataset = Dataset.from_dict({**tokenizer(["bad cat", "good dog"]), "labels": [0, 1]})

trainer = Trainer(model=model, args=TrainingArguments(**tiny.quick()), train_dataset=dataset)
loss = trainer.train().training_loss


def check():
    assert 0 < loss < 10, "the loss is not a usable number"
    assert trainer.predict(dataset).label_ids.tolist() == [0, 1], "the model did not get the classes"

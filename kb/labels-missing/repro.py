from transformers import DataCollatorWithPadding, Trainer, TrainingArguments

import tiny

tokenizer, model = tiny.tokenizer(), tiny.model()
dataset = [tokenizer("the cat sat on the mat"), tokenizer("good dog")]

data_collator = DataCollatorWithPadding(tokenizer)
trainer = Trainer(model, TrainingArguments(**tiny.quick()), train_dataset=dataset, data_collator=data_collator)
loss = trainer.train().training_loss


def check():
    assert 0 < loss < 10, "the loss is not a usable number"
    batch = data_collator(dataset)
    assert batch["labels"][0].tolist() == dataset[0]["input_ids"], "the labels are not the text's own tokens"
    assert (batch["labels"][batch["attention_mask"] == 0] == -100).all(), "padding counts in the loss"

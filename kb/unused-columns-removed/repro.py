from datasets import Dataset
from transformers import DataCollatorForLanguageModeling, Trainer, TrainingArguments

import tiny

tokenizer, model = tiny.tokenizer(), tiny.model()
dataset = Dataset.from_dict({"text": ["the cat sat on the mat", "good dog"]})

args = TrainingArguments(
    **tiny.quick(),
)
data_collator = DataCollatorForLanguageModeling(tokenizer, mlm=False)
trainer = Trainer(model=model, args=args, train_dataset=dataset, data_collator=data_collator)
loss = trainer.train().training_loss


def check():
    assert 0 < loss < 10, "the loss is not a usable number"
    assert next(iter(trainer.get_train_dataloader()))["attention_mask"].sum() == 8, "tokens were lost"

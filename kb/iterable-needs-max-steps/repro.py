from datasets import Dataset
from transformers import Trainer, TrainingArguments

import tiny

rows = [[4, word, 8] for word in range(5, 23)]
dataset = Dataset.from_dict({"input_ids": rows, "labels": rows}).to_iterable_dataset()
num_rows, batch_size, epochs = 18, 4, 2

args = TrainingArguments(
    output_dir="out",
    report_to="none",
    per_device_train_batch_size=batch_size,
    num_train_epochs=epochs,
)
trainer = Trainer(model=tiny.model(), args=args, train_dataset=dataset)
trainer.train()


def check():
    assert trainer.state.global_step == 10, "it did not make two passes over the data"
    assert trainer.lr_scheduler.get_last_lr()[0] == 0, "the learning rate did not finish its schedule"

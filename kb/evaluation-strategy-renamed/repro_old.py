from transformers import Trainer, TrainingArguments

import tiny

dataset = [{"input_ids": [4, 6, 8], "labels": [4, 6, 8]}] * 4
args = TrainingArguments(
    eval_strategy="epoch",
    **tiny.quick(),
)
trainer = Trainer(model=tiny.model(), args=args, train_dataset=dataset, eval_dataset=dataset)
trainer.train()


def check():
    assert any("eval_loss" in record for record in trainer.state.log_history), "the model was never evaluated"

from datasets import Dataset
from transformers import Trainer, TrainingArguments

import tiny

model = tiny.model()
rows = [[4, word, 8] for word in range(5, 25)]
dataset = Dataset.from_dict({"input_ids": rows, "labels": rows})

args = TrainingArguments(
    eval_strategy="epoch",
    **tiny.quick(max_steps=3),
)
trainer = Trainer(model=model, args=args, train_dataset=dataset)
trainer.train()


def check():
    assert trainer.state.global_step == 3, "training did not finish"
    if args.eval_strategy != "no":
        assert any("eval_loss" in record for record in trainer.state.log_history), "the model was never evaluated"
        seen = list(trainer.train_dataset["input_ids"])
        assert not any(row in seen for row in trainer.eval_dataset["input_ids"]), "it was scored on its training rows"

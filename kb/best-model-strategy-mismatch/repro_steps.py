from transformers import Trainer, TrainingArguments

import tiny

dataset = [{"input_ids": [4, 6, 8], "labels": [4, 6, 8]}] * 16
args = TrainingArguments(
    output_dir="out",
    report_to="none",
    eval_strategy="steps",
    eval_steps=2,
    save_steps=3,
    load_best_model_at_end=True,
)
trainer = Trainer(model=tiny.model(), args=args, train_dataset=dataset, eval_dataset=dataset)
trainer.train()


def check():
    assert trainer.state.best_model_checkpoint, "no best checkpoint was chosen"

import torch
from transformers import Trainer, TrainingArguments

import tiny


class Wrapper(torch.nn.Module):
    """Hides the model's `labels` argument, as adapters and custom models can."""

    def __init__(self, inner):
        super().__init__()
        self.inner = inner

    def forward(self, **inputs):
        return self.inner(input_ids=inputs["input_ids"], labels=inputs["labels"], use_cache=False)


dataset = [{"input_ids": [4, 6, 8], "labels": [4, 6, 8]}] * 2
args = TrainingArguments(
    load_best_model_at_end=True,
    **tiny.quick(eval_strategy="epoch", save_strategy="epoch", remove_unused_columns=False),
)
trainer = Trainer(Wrapper(tiny.model()), args, train_dataset=dataset, eval_dataset=dataset)
trainer.train()


def check():
    losses = [record["eval_loss"] for record in trainer.state.log_history if "eval_loss" in record]
    assert trainer.state.best_metric == min(losses), "the best checkpoint was not chosen by its loss"

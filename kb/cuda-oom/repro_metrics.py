import torch
from transformers import Trainer, TrainingArguments

import tiny

# Each row has 16 MiB of logits, so a batch fits under this limit and the whole set does not.
torch.cuda.set_per_process_memory_fraction(512 * 2**20 / torch.cuda.get_device_properties(0).total_memory)
model = tiny.model(vocab_size=32768, use_cache=False)
rows = [{"input_ids": [4] * 128, "labels": [4] * 128}] * 40


def compute_metrics(prediction):
    return {"rows": len(prediction.predictions)}


trainer = Trainer(
    model=model,
    args=TrainingArguments(per_device_eval_batch_size=2, **tiny.quick()),
    compute_metrics=compute_metrics,
)
metrics = trainer.evaluate(rows)


def check():
    assert metrics["eval_rows"] == len(rows), "rows were left out"

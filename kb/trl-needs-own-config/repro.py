import math

from datasets import Dataset
from transformers import TrainingArguments
from trl import DPOTrainer

import tiny

model, ref_model, tokenizer = tiny.model(), tiny.model(), tiny.tokenizer()
dataset = Dataset.from_dict({"prompt": ["the cat is"], "chosen": [" good"], "rejected": [" bad"]})
settings = tiny.quick(max_steps=1, bf16=False)

args = TrainingArguments(**settings)
trainer = DPOTrainer(model, ref_model, args=args, train_dataset=dataset, processing_class=tokenizer)
loss = trainer.train().training_loss


def check():
    assert abs(loss - math.log(2)) < 1e-3, "a policy equal to its reference has a loss of log 2"

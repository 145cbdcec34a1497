from datasets import Dataset
from trl import SFTConfig, SFTTrainer

import tiny

dataset = Dataset.from_dict({"text": ["hello world " * 20]})
settings, max_length = tiny.quick(bf16=False), 16

args = SFTConfig(**settings, max_length=max_length)
trainer = SFTTrainer(model=tiny.checkpoint(), args=args, train_dataset=dataset)


def check():
    assert len(trainer.train_dataset[0]["input_ids"]) == 16

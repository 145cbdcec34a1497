from datasets import Dataset
from trl import SFTConfig, SFTTrainer

import tiny

dataset = Dataset.from_dict({"text": ["good dog " * 1200]})
settings, max_seq_length = tiny.quick(bf16=False), 2048

args = SFTConfig(**settings, max_seq_length=max_seq_length)
trainer = SFTTrainer(model=tiny.checkpoint(), args=args, train_dataset=dataset)


def check():
    [batch] = trainer.get_train_dataloader()
    assert batch["input_ids"].shape == (1, 2048), "the row was cut, but not at the limit"

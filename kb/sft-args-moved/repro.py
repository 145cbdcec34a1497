from datasets import Dataset
from trl import SFTConfig, SFTTrainer

import tiny

dataset = Dataset.from_dict({"content": ["the cat sat . " * 600]})
settings, max_seq_length = tiny.quick(bf16=False), 2048

trainer = SFTTrainer(
    model=tiny.checkpoint(),
    train_dataset=dataset,
    dataset_text_field="content",
    max_seq_length=max_seq_length,
    args=SFTConfig(**settings),
)


def check():
    length = next(iter(trainer.get_train_dataloader()))["input_ids"].shape[1]
    assert length == 2048, f"the row was cut at {length} tokens, not at the limit"

from datasets import Dataset
from trl import SFTConfig, SFTTrainer

import tiny

trainer = SFTTrainer(
    model=tiny.model(),
    args=SFTConfig(**tiny.quick(bf16=False)),
    train_dataset=Dataset.from_dict({"prompt": ["the cat"], "completion": [" sat"]}),
    formatting_func=lambda row: row["prompt"] + row["completion"],
    processing_class=tiny.tokenizer(),
)


def check():
    assert trainer.train_dataset[0]["input_ids"][:3] == [4, 6, 8]

from datasets import Dataset
from trl import SFTConfig, SFTTrainer

import tiny

dataset = Dataset.from_dict({"text": ["the cat sat"], "image": ["cat.png"]})
trainer = SFTTrainer(
    model=tiny.model(),
    args=SFTConfig(**tiny.quick(bf16=False)),
    train_dataset=dataset,
    processing_class=tiny.tokenizer(),
)


def check():
    assert trainer.train_dataset[0]["input_ids"][:3] == [4, 6, 8]

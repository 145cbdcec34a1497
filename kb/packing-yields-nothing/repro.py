from datasets import Dataset
from trl import SFTConfig, SFTTrainer

import tiny

dataset = Dataset.from_dict({"text": ["the cat is good", "the cat is bad"]})
args = SFTConfig(**tiny.quick(), packing=True, max_seq_length=128)
trainer = SFTTrainer(tiny.model(), args, train_dataset=dataset, processing_class=tiny.tokenizer())


def check():
    assert [len(row["input_ids"]) for row in trainer.train_dataset] == [4, 4]

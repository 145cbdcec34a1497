from datasets import Dataset
from trl import SFTConfig, SFTTrainer

import tiny


def formatting_func(example):
    return f"the cat is {example['answer']}"


dataset = Dataset.from_dict({"answer": ["good", "bad"]})
args = SFTConfig(**tiny.quick(), max_seq_length=32)
model, tokenizer = tiny.model(), tiny.tokenizer()
trainer = SFTTrainer(model, args, train_dataset=dataset, processing_class=tokenizer, formatting_func=formatting_func)


def check():
    assert len(trainer.train_dataset) == 2, "rows were merged"

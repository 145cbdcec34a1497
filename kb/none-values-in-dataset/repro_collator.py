from datasets import Dataset
from transformers import default_data_collator

import tiny

tokenizer = tiny.tokenizer()
ids = tokenizer(["the cat sat", "a dog ran", "the dog sat"])["input_ids"]
dataset = Dataset.from_dict({"input_ids": ids, "labels": [1, None, 0]})
batch = default_data_collator(list(dataset))


def check():
    assert batch["labels"].tolist() == [1, 0], "a row without a label is still in the batch"
    assert batch["input_ids"].tolist() == [ids[0], ids[2]], "labels and rows no longer line up"

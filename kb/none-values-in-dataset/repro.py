from pathlib import Path

from datasets import Dataset

import tiny

tokenizer = tiny.tokenizer()
Path("train.csv").write_text("text,label\nthe cat sat,1\n,0\na dog ran,0\n")
dataset = Dataset.from_csv("train.csv")
dataset = dataset.map(lambda batch: tokenizer(batch["text"]), batched=True)


def check():
    texts = [tokenizer.decode(ids) for ids in dataset["input_ids"]]
    assert texts == ["the cat sat", "a dog ran"], "a missing value was tokenised as if it were text"

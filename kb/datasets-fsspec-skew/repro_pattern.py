from pathlib import Path

from datasets import load_dataset

Path("reviews").mkdir()
Path("reviews/train.csv").write_text("text\ngood\nbad\n")

dataset = load_dataset("reviews")


def check():
    assert dataset["train"]["text"] == ["good", "bad"], f"{len(dataset['train'])} rows were read, not 2"

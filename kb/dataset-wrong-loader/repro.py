from pathlib import Path

from datasets import load_from_disk

Path("reviews").mkdir()
Path("reviews/train.csv").write_text("text\ngood\nbad\n")
dataset = load_from_disk("reviews")


def check():
    assert list(dataset["train"]["text"]) == ["good", "bad"]

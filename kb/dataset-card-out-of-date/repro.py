from pathlib import Path

from datasets import load_dataset

Path("reviews").mkdir()
Path("reviews/train.csv").write_text("text\ngood\nbad\n")
Path("reviews/README.md").write_text(
    "---\ndataset_info:\n  splits:\n  - name: train\n    num_bytes: 30\n    num_examples: 3\n---\n"
)
dataset = load_dataset("reviews")


def check():
    assert list(dataset["train"]["text"]) == ["good", "bad"]

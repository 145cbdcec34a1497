from pathlib import Path

from datasets import load_dataset

Path("data").mkdir()
Path("data/train.jsonl").write_text('{"text": "hello"}\n')
Path("data/test.csv").write_text("text\nworld\n")
dataset = load_dataset("data")


def check():
    assert dataset["train"][0] == {"text": "hello"}

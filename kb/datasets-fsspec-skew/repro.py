from pathlib import Path

from datasets import load_dataset

Path("train.jsonl").write_text('{"text": "good"}\n{"text": "bad"}\n')

dataset = load_dataset("json", data_files="train.jsonl", split="train")


def check():
    assert dataset["text"] == ["good", "bad"]

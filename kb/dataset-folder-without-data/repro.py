from pathlib import Path

from datasets import load_dataset

Path("corpus").mkdir()
Path("corpus/train.dat").write_text('{"text": "hello"}\n')
dataset = load_dataset("corpus")


def check():
    assert dataset["train"][0] == {"text": "hello"}

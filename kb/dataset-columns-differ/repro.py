from pathlib import Path

from datasets import Dataset

Path("part1.jsonl").write_text('{"text": "the cat sat"}\n')
Path("part2.jsonl").write_text('{"text": "a dog ran", "source": "web"}\n')
data_files = ["part1.jsonl", "part2.jsonl"]

dataset = Dataset.from_json(data_files)


def check():
    assert list(dataset["text"]) == ["the cat sat", "a dog ran"], "rows were lost"
    assert list(dataset["source"]) == [None, "web"], "a column was lost"

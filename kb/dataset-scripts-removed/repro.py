from pathlib import Path

from datasets import load_dataset

dataset_name, data_files = "reviews", "reviews/train.jsonl"
Path(dataset_name).mkdir()
Path(data_files).write_text('{"text": "good"}\n{"text": "bad"}\n')
Path("reviews/reviews.py").write_text("""
import json
import datasets


class Reviews(datasets.GeneratorBasedBuilder):
    def _info(self):
        return datasets.DatasetInfo(features=datasets.Features({"text": datasets.Value("string")}))

    def _split_generators(self, manager):
        return [datasets.SplitGenerator("train", gen_kwargs={"path": manager.download("train.jsonl")})]

    def _generate_examples(self, path):
        yield from enumerate(map(json.loads, open(path)))
""")

dataset = load_dataset(dataset_name, split="train")


def check():
    assert list(dataset["text"]) == ["good", "bad"]

from datasets import Dataset, concatenate_datasets

first = Dataset.from_dict({"id": ["a1"], "text": ["good"]})
second = Dataset.from_dict({"id": [2], "text": ["bad"]})
dataset = concatenate_datasets([first, second])


def check():
    assert dataset.to_dict() == {"id": ["a1", "2"], "text": ["good", "bad"]}

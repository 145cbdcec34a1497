from datasets import Dataset

dataset = Dataset.from_dict({"input_ids": [[4, 5], [6, 7]], "label": [0, 1]}).with_format("numpy")
batch = dataset[:2]


def check():
    assert batch["input_ids"].tolist() == [[4, 5], [6, 7]], "the rows changed"

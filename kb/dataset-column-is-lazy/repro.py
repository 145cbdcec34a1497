from datasets import Dataset

dataset = Dataset.from_dict({"label": [0, 1, 1]}).with_format("numpy")
labels = dataset["label"].reshape(-1, 1)


def check():
    assert labels.tolist() == [[0], [1], [1]]

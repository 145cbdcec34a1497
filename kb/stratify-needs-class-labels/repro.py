from datasets import Dataset

dataset = Dataset.from_dict({"label": ["bad", "good"] * 4})
splits = dataset.train_test_split(test_size=2, stratify_by_column="label")


def check():
    assert sorted(splits["test"]["label"]) == [0, 1]

from datasets import Dataset, load_from_disk

dataset = Dataset.from_dict({"text": ["good", "bad"]})
dataset.set_transform(lambda batch: {"text": [text.upper() for text in batch["text"]]})
dataset.save_to_disk("saved")


def check():
    assert list(load_from_disk("saved")["text"]) == ["good", "bad"]

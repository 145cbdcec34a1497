from datasets import Dataset

notes = [None, None, "checked"]
dataset = Dataset.from_dict({"id": [0, 1, 2]})
dataset = dataset.map(lambda row: {"note": notes[row["id"]]}, writer_batch_size=1)


def check():
    assert list(dataset["note"]) == notes

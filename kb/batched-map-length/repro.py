from datasets import Dataset, DatasetDict

rows = Dataset.from_dict({"text": ["the cat sat", "a dog ran"], "input_ids": [[1, 2, 3, 4], [5, 6, 7, 8]]})
dataset = DatasetDict(train=rows, test=rows)


def group_texts(batch):
    ids = [token for row in batch["input_ids"] for token in row]
    return {"input_ids": [ids[start : start + 2] for start in range(0, len(ids), 2)]}


dataset = dataset.map(group_texts, batched=True)


def check():
    for split in dataset.values():
        assert list(split["input_ids"]) == [[1, 2], [3, 4], [5, 6], [7, 8]], "tokens were lost"

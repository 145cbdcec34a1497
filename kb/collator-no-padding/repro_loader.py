from datasets import Dataset
from torch.utils.data import DataLoader

import tiny

tokenizer = tiny.tokenizer()
dataset = Dataset.from_dict({"text": ["the cat sat on the mat", "good dog", "a dog ran", "hello world"]})
dataset = dataset.map(lambda batch: tokenizer(batch["text"]), batched=True, batch_size=2, remove_columns="text")

loader = DataLoader(dataset.with_format("torch"), batch_size=4)
batch = next(iter(loader))


def check():
    assert batch["attention_mask"].sum(dim=1).tolist() == [6, 2, 3, 2], "rows were cut or lost"

import torch

import tiny

tokenizer = tiny.tokenizer()
labels = torch.tensor([tokenizer.encode("the cat sat")])
predictions = torch.nn.functional.one_hot(labels, len(tokenizer)).float().numpy()
texts = tokenizer.batch_decode(predictions)


def check():
    assert texts == ["the cat sat"], "the most likely tokens were not decoded"

import torch

scores = torch.zeros(1, 3, dtype=torch.float16)
mask = torch.tensor([[1, 1, 0]])
weights = scores.masked_fill(mask == 0, -1e9).softmax(-1)


def check():
    assert weights.tolist() == [[0.5, 0.5, 0.0]], "the masked position still gets attention"

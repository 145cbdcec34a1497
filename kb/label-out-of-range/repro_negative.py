import torch

torch.manual_seed(0)
logits = torch.randn(4, 3)
labels = torch.tensor([0, 2, 1, -1])
loss = torch.nn.functional.cross_entropy(logits, labels)


def check():
    expected = torch.nn.functional.cross_entropy(logits[:3], torch.tensor([0, 2, 1]))
    assert torch.allclose(loss, expected), "the unlabeled item counts in the loss"

import torch
from transformers import AdamW

model = torch.nn.Embedding.from_pretrained(torch.ones(2, 1), freeze=False)
learning_rate = 0.1

optimizer = AdamW(model.parameters(), lr=learning_rate)
model(torch.tensor([0])).sum().backward()
optimizer.step()


def check():
    used, unused = model.weight.flatten().tolist()
    assert unused == 1, "the weights decayed without a gradient"
    assert abs(used - 0.9) < 1e-4

import torch

import tiny

model = tiny.model()
outputs = model.generate(torch.tensor([[4, 6]]), max_new_tokens=2, num_return_sequences=3)


def check():
    assert len(outputs) == 3

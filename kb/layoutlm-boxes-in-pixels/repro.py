import torch
from transformers import LayoutLMModel

import tiny

model = tiny.model(LayoutLMModel).eval()
width, height = 2000, 3000
input_ids = torch.tensor([[4]])
boxes = torch.tensor([[[1200, 1500, 1400, 1800]]])
outputs = model(input_ids, bbox=boxes)


def check():
    expected = model(input_ids, torch.tensor([[[600, 500, 700, 600]]]))
    assert torch.equal(outputs.last_hidden_state, expected.last_hidden_state)

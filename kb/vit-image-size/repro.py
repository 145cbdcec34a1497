import torch
from transformers import ViTModel

import tiny

model = tiny.model(ViTModel, image_size=16, patch_size=8)
pixel_values = torch.zeros(1, 3, 32, 32)
outputs = model(pixel_values)


def check():
    assert outputs.last_hidden_state.shape[1] == 4 * 4 + 1

import torch
from transformers import CLIPConfig, CLIPModel

import tiny

vision = {**tiny.SIZES, "image_size": 8, "patch_size": 4}
model = CLIPModel(CLIPConfig(text_config=tiny.SIZES, vision_config=vision, projection_dim=6))
input_ids = torch.tensor([[4, 6]])
features = model(input_ids=input_ids)


def check():
    assert features.shape == (1, 6)

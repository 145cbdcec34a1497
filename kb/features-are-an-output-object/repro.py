import torch
from transformers import CLIPConfig, CLIPModel

import tiny

vision = {**tiny.SIZES, "image_size": 8, "patch_size": 4}
model = CLIPModel(CLIPConfig(text_config=tiny.SIZES, vision_config=vision, projection_dim=6))
input_ids = torch.tensor([[4, 6]])
features = model.get_text_features(input_ids)
features = features / features.norm(dim=-1, keepdim=True)


def check():
    assert features.shape == (1, 6) and torch.isclose(features.norm(), torch.tensor(1.0))

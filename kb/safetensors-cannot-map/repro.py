from pathlib import Path

import torch
from safetensors.torch import load_file, save_file

Path("model").mkdir()
save_file({"bias": torch.ones(2)}, "model/model.safetensors")
weights = load_file("model")


def check():
    assert weights["bias"].tolist() == [1, 1], "the saved weights were not loaded"

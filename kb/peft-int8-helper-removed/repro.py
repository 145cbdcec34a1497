import torch
from peft import prepare_model_for_int8_training

import tiny

model = tiny.model().half()
model = prepare_model_for_int8_training(model)


def check():
    assert all(weight.dtype == torch.float32 and not weight.requires_grad for weight in model.parameters())

import torch
from peft import LoraConfig, get_peft_model

model = get_peft_model(torch.nn.Sequential(torch.nn.Linear(4, 4)), LoraConfig(r=1, target_modules=["0"]))


def check():
    assert model.get_nb_trainable_parameters() == (8, 28)

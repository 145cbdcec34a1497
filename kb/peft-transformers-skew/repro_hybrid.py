import torch
from peft import LoraConfig, get_peft_model

import tiny

model = get_peft_model(tiny.model(), LoraConfig(task_type="CAUSAL_LM"))


def check():
    ids = torch.tensor([[4, 6, 8]])
    model(ids, labels=ids).loss.backward()
    assert any(weight.grad.any() for name, weight in model.named_parameters() if "lora_B" in name)

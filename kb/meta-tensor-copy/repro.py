import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM

import tiny

model_name, device = tiny.checkpoint(num_hidden_layers=6), "cpu"
free_memory = {"cpu": "40KB"}  # Too little for the model, so its last layers go to disk.

model = AutoModelForCausalLM.from_pretrained(model_name, device_map="auto", max_memory=free_memory)
model = get_peft_model(model, LoraConfig(target_modules=["q_proj"], layers_to_transform=[0]))
model.to(device)


def check():
    input_ids = torch.tensor([[4, 6, 8]])
    expected = tiny.model(num_hidden_layers=6)(input_ids).logits
    assert torch.allclose(model(input_ids).logits, expected, atol=1e-5), "the weights were lost"

import torch
from transformers import AutoModelForCausalLM

import tiny

model_name, saved = "model", tiny.model(num_hidden_layers=6)
saved.config.save_pretrained(model_name)
torch.save(saved.state_dict(), f"{model_name}/pytorch_model.bin")
free_memory = {"cpu": "50KB"}  # Enough for the model in 16 bits, but not in 32.

model = AutoModelForCausalLM.from_pretrained(model_name, device_map="auto", max_memory=free_memory)


def check():
    input_ids = torch.tensor([[4, 6, 8]])
    assert torch.allclose(model(input_ids).logits.float(), saved(input_ids).logits, atol=0.01), "the scores changed"

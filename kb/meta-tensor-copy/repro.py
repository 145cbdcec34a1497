import torch
from transformers import AutoModelForCausalLM

import tiny

model_name, device = tiny.checkpoint(num_hidden_layers=6), "cpu"
free_memory = {"cpu": 50_000}  # Enough for the model in 16 bits. In 32, its last layers go to disk.

model = AutoModelForCausalLM.from_pretrained(model_name, device_map="auto", max_memory=free_memory, offload_folder="x")
model.to(device)


def check():
    held = sum(weight.nbytes for weight in model.parameters() if not weight.is_meta)
    input_ids = torch.tensor([[4, 6, 8]])
    expected = tiny.model(num_hidden_layers=6)(input_ids).logits
    assert torch.allclose(model(input_ids).logits.float(), expected, atol=0.01), "the weights were lost"
    assert held <= 50_000, "the model takes more memory than there is"

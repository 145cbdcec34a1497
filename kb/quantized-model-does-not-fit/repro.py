import torch
from transformers import AutoModelForCausalLM, BitsAndBytesConfig

import tiny

model_name, device = tiny.checkpoint(hidden_size=64, intermediate_size=64, num_hidden_layers=12), "cpu"
free_memory = {"cpu": "100KB"}  # Too little for the model, so its last layers go to disk.

bnb = BitsAndBytesConfig(load_in_4bit=True, bnb_4bit_quant_type="nf4")
model = AutoModelForCausalLM.from_pretrained(
    model_name, quantization_config=bnb, device_map="auto", max_memory=free_memory
)


def check():
    assert all(layer.mlp.up_proj.weight.dtype == torch.uint8 for layer in model.model.layers), "not all is quantised"
    assert model(torch.tensor([[4, 6, 8]])).logits.isfinite().all()

import torch
from transformers import AutoModelForCausalLM, BitsAndBytesConfig

import tiny

model_name, device = tiny.checkpoint(hidden_size=64, intermediate_size=64), "cpu"

bnb = BitsAndBytesConfig(load_in_4bit=True, bnb_4bit_quant_type="nf4")
model = AutoModelForCausalLM.from_pretrained(model_name, quantization_config=bnb)
model = model.to(device, torch.bfloat16)


def check():
    assert model.model.layers[0].mlp.up_proj.weight.dtype == torch.uint8, "the model is no longer quantised"
    logits = model(torch.tensor([[4, 6, 8]])).logits
    assert logits.dtype == torch.bfloat16 and logits.isfinite().all()
    expected = tiny.model(hidden_size=64, intermediate_size=64)(torch.tensor([[4, 6, 8]])).logits
    assert torch.cosine_similarity(logits.float().flatten(), expected.flatten(), dim=0) > 0.9, "the scores changed"

import torch
from transformers import AutoModelForCausalLM

import tiny

model_name = tiny.checkpoint()
llama3 = {"factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0, "original_max_position_embeddings": 64}
tiny.update_json(f"{model_name}/config.json", rope_scaling={**llama3, "rope_type": "llama3"})

model = AutoModelForCausalLM.from_pretrained(model_name)


def check():
    rotary = next(module for name, module in model.named_modules() if name.endswith("rotary_emb"))
    _, sin = rotary(torch.zeros(1), torch.tensor([[1]]))
    fastest, slowest = sin[0, 0, 0].asin(), sin[0, 0, -1].asin()
    assert abs(fastest - 1) < 1e-4 and abs(slowest - 0.001 / 8) < 1e-6, "the position encodings differ"

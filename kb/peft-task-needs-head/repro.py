import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoModel, AutoModelForCausalLM

import tiny

model_name = tiny.checkpoint()
base = AutoModel.from_pretrained(model_name)
model = get_peft_model(base, LoraConfig(task_type="CAUSAL_LM", target_modules=["q_proj"]))


def check():
    ids = torch.tensor([[4, 5, 6]])
    plain = AutoModelForCausalLM.from_pretrained(model_name)
    assert torch.allclose(model(ids).logits, plain(ids).logits, atol=1e-5)

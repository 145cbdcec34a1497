import torch
from peft import LoraConfig, PeftModel, get_peft_model
from transformers import AutoModelForCausalLM

import tiny

small_model, large_model = tiny.checkpoint(hidden_size=128), tiny.checkpoint(hidden_size=256)
trained = get_peft_model(tiny.model(hidden_size=128), LoraConfig(init_lora_weights=False)).eval()
trained.save_pretrained("adapter")

base = AutoModelForCausalLM.from_pretrained(large_model)
model = PeftModel.from_pretrained(base, "adapter")


def check():
    ids = torch.tensor([[4, 6, 8]])
    assert torch.allclose(model(ids).logits, trained(ids).logits, atol=1e-5), "it is not the trained model"

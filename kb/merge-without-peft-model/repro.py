import torch
from peft import LoraConfig, PeftModel, get_peft_model
from transformers import AutoModelForCausalLM

import tiny

base_name = tiny.checkpoint()
config = LoraConfig(target_modules=["q_proj"], init_lora_weights=False)
trained = get_peft_model(AutoModelForCausalLM.from_pretrained(base_name), config)
trained.save_pretrained("adapter")

model = AutoModelForCausalLM.from_pretrained("adapter")
merged = model.merge_and_unload()


def check():
    ids = torch.tensor([[4, 5, 6]])
    assert not isinstance(merged, PeftModel)
    assert torch.allclose(merged(ids).logits, trained(ids).logits, atol=1e-5), "the adapter was lost"

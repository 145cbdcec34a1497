import torch
from peft import LoraConfig, PeftModel, get_peft_model
from transformers import AutoModelForCausalLM

import tiny

base_name, adapter_folder = tiny.checkpoint(), "adapter"
config = LoraConfig(target_modules=["q_proj"], init_lora_weights=False)
trained = get_peft_model(AutoModelForCausalLM.from_pretrained(base_name), config)
trained.save_pretrained(adapter_folder)

base = AutoModelForCausalLM.from_pretrained(adapter_folder)
merged = PeftModel.from_pretrained(base, adapter_folder).merge_and_unload()
merged.save_pretrained("merged")


def check():
    ids = torch.tensor([[4, 5, 6]])
    saved = AutoModelForCausalLM.from_pretrained("merged")
    assert torch.allclose(saved(ids).logits, trained(ids).logits, atol=1e-5), "the adapter was lost"

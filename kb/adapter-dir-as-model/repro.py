import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoConfig, AutoModelForCausalLM

import tiny

adapter_dir = "lora"
base = AutoModelForCausalLM.from_pretrained(tiny.checkpoint())
trained = get_peft_model(base, LoraConfig(task_type="CAUSAL_LM", target_modules=["v_proj"], init_lora_weights=False))
trained.save_pretrained(adapter_dir)

model_path = adapter_dir
config = AutoConfig.from_pretrained(model_path)
model = AutoModelForCausalLM.from_pretrained(model_path, config=config)


def check():
    input_ids = torch.tensor([[4, 6, 8]])
    assert torch.allclose(model(input_ids).logits, trained(input_ids).logits, atol=1e-5), "the adapter was lost"

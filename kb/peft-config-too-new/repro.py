import json
from pathlib import Path

import torch
from peft import LoraConfig, PeftModel, get_peft_model

import tiny

adapter_path = "adapter"
trained = get_peft_model(tiny.model(), LoraConfig(target_modules=["v_proj"], init_lora_weights=False))
trained.save_pretrained(adapter_path)
# What peft 0.14 adds to every LoRA config.
newer = {"eva_config": None, "exclude_modules": None, "lora_bias": False}
file = Path(adapter_path, "adapter_config.json")
file.write_text(json.dumps(json.loads(file.read_text()) | newer))

base_model = tiny.model()
model = PeftModel.from_pretrained(base_model, adapter_path)


def check():
    ids = torch.tensor([[4, 6, 8]])
    assert torch.allclose(model(ids).logits, trained(ids).logits), "the adapter was not applied"

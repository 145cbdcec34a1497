from peft import LoraConfig, get_peft_model

import tiny

model = get_peft_model(tiny.model(), LoraConfig(target_modules=["v_proj"]))


def check():
    trained = [name for name, weight in model.named_parameters() if weight.requires_grad]
    assert trained and all("v_proj.lora_" in name for name in trained)

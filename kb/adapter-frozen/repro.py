from peft import LoraConfig, PeftModel, get_peft_model
from transformers import Trainer, TrainingArguments

import tiny

get_peft_model(tiny.model(), LoraConfig(task_type="CAUSAL_LM")).save_pretrained("adapter")

base = tiny.model()
base.enable_input_require_grads()
model = PeftModel.from_pretrained(base, "adapter")
rows = [{"input_ids": [4, 6, 8, 2], "labels": [4, 6, 8, 2]}] * 8
Trainer(model, TrainingArguments(**tiny.quick()), train_dataset=rows).train()


def check():
    assert any(weight.any() for name, weight in model.named_parameters() if "lora_B" in name), (
        "the adapter is unchanged"
    )

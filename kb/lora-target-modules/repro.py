import torch
from peft import LoraConfig, get_peft_model
from transformers import GPTNeoXForCausalLM

import tiny

model = tiny.model(GPTNeoXForCausalLM)
lora_config = LoraConfig(task_type="CAUSAL_LM", target_modules=["q_proj", "v_proj"])
model = get_peft_model(model, lora_config)


def check():
    input_ids = torch.tensor([[4, 6, 8]])
    model(input_ids=input_ids, labels=input_ids).loss.backward()
    adapters = [weight for name, weight in model.named_parameters() if "query_key_value.lora_B" in name]
    assert len(adapters) == 2 and all(weight.grad.any() for weight in adapters), "attention is not being trained"

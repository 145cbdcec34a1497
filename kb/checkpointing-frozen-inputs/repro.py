import torch
from peft import LoraConfig, get_peft_model

import tiny

device = "cuda" if torch.cuda.is_available() else "cpu"
model = tiny.model().to(device)
model = get_peft_model(model, LoraConfig(task_type="CAUSAL_LM", target_modules=["q_proj", "v_proj"]))
model.gradient_checkpointing_enable()
model.train()

input_ids = torch.tensor([[4, 6, 8]], device=device)
loss = model(input_ids=input_ids, labels=input_ids).loss
loss.backward()


def check():
    assert model.is_gradient_checkpointing, "checkpointing was turned off"
    gradients = [weight.grad for name, weight in model.named_parameters() if "lora_B" in name]
    assert all(gradient is not None and gradient.any() for gradient in gradients), "the adapters got no gradient"
    checkpointed = [gradient.clone() for gradient in gradients]
    model.zero_grad()
    model.eval()  # In eval mode nothing is checkpointed.
    torch.autograd.backward(model(input_ids=input_ids, labels=input_ids).loss)
    plain = [weight.grad for name, weight in model.named_parameters() if "lora_B" in name]
    assert all(map(torch.allclose, checkpointed, plain)), "the gradients differ from a plain run's"

import torch
from transformers import AutoModelForCausalLM

import tiny

name = tiny.checkpoint()
model = AutoModelForCausalLM.from_pretrained(name, torch_dtype=torch.float16)
model.train()
optimizer = torch.optim.AdamW(model.parameters(), lr=0.01)
ids = torch.tensor([[4, 6, 8, 2]])
for _ in range(20):
    loss = model(input_ids=ids, labels=ids).loss
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()


def check():
    assert all(weight.isfinite().all() for weight in model.parameters()), "the weights are NaN"
    assert loss < 2, "the model learned nothing"

import torch
from transformers import AutoModelForCausalLM, GPT2LMHeadModel

import tiny

model = AutoModelForCausalLM.from_pretrained(tiny.checkpoint(GPT2LMHeadModel))
optimizer = torch.optim.AdamW(model.parameters())
ids = torch.tensor([[4, 6, 8, 2]])
for _ in range(4):
    model(input_ids=ids, labels=ids).loss.backward()
    optimizer.step()
    optimizer.zero_grad()


def check():
    assert not torch.equal(model(input_ids=ids).logits, model(input_ids=ids).logits), "dropout is off"

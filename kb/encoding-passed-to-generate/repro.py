import torch

import tiny

device = "cuda" if torch.cuda.is_available() else "cpu"
model, tokenizer = tiny.model().to(device), tiny.tokenizer()

inputs = tokenizer("the cat sat", return_tensors="pt").to(device)
outputs = model.generate(inputs, max_new_tokens=8)


def check():
    assert tokenizer.decode(outputs[0, :3]) == "the cat sat" and outputs.shape[1] > 3, "no reply follows the prompt"

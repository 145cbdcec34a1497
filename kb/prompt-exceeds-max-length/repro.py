import torch

import tiny

device = "cuda" if torch.cuda.is_available() else "cpu"
model, tokenizer = tiny.model().to(device), tiny.tokenizer()
prompt, max_length = "the cat sat on the mat . " * 4, 20

inputs = tokenizer(prompt, return_tensors="pt").to(device)
outputs = model.generate(**inputs, max_length=max_length)


def check():
    prompt_ids = tokenizer(prompt)["input_ids"]
    assert outputs[0, : len(prompt_ids)].tolist() == prompt_ids, "the prompt was cut"
    assert outputs.shape[1] > len(prompt_ids), "nothing was generated"

import torch

import tiny

device = "cuda" if torch.cuda.is_available() else "cpu"
model = tiny.model().to(device)
model.generation_config.do_sample = True
inputs = tiny.tokenizer()(["the cat sat"] * 16, return_tensors="pt").to(device)

outputs = model.generate(**inputs, max_new_tokens=4, temperature=0.0)


def check():
    assert outputs[:, 3].equal(model(**inputs).logits[:, -1].argmax(-1)), "the output is still random"

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import tiny

device = "cuda" if torch.cuda.is_available() else "cpu"
model_name = tiny.checkpoint(pad=False)
tokenizer = AutoTokenizer.from_pretrained(model_name)
model = AutoModelForCausalLM.from_pretrained(model_name).to(device)

batch = tokenizer(["the cat sat on the mat", "good dog"], padding=True, return_tensors="pt").to(device)
logits = model(**batch).logits


def check():
    alone = model(**tokenizer("good dog", return_tensors="pt").to(device)).logits[0]
    padded = logits[1][batch["attention_mask"][1].bool()]
    assert torch.allclose(padded, alone, atol=1e-5), "padding changed the short row's scores"

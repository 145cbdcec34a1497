import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

import tiny

device = "cuda" if torch.cuda.is_available() else "cpu"
model_name = tiny.checkpoint(pad=False)
tokenizer = AutoTokenizer.from_pretrained(model_name)
tokenizer.pad_token = tokenizer.eos_token
model = AutoModelForSequenceClassification.from_pretrained(model_name).to(device)

batch = tokenizer(["the cat sat on the mat", "good dog"], padding=True, return_tensors="pt").to(device)
logits = model(**batch).logits


def check():
    alone = model(**tokenizer("good dog", return_tensors="pt").to(device)).logits
    assert torch.allclose(logits[1], alone[0], atol=1e-5), "padding changed the short row's scores"

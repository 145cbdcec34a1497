import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer, DataCollatorWithPadding

import tiny

device = "cuda" if torch.cuda.is_available() else "cpu"
model_name = tiny.checkpoint(pad=False)
tokenizer = AutoTokenizer.from_pretrained(model_name)
model = AutoModelForSequenceClassification.from_pretrained(model_name).to(device)

rows = [tokenizer("the cat sat on the mat"), tokenizer("good dog")]
batch = DataCollatorWithPadding(tokenizer)(rows).to(device)
logits = model(**batch).logits


def check():
    alone = model(torch.tensor([rows[1]["input_ids"]], device=device)).logits
    assert torch.allclose(logits[1], alone[0], atol=1e-5), "padding changed the short row's scores"

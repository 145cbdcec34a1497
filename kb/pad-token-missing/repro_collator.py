import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, DataCollatorForLanguageModeling

import tiny

device = "cuda" if torch.cuda.is_available() else "cpu"
model_name = tiny.checkpoint(pad=False)
tokenizer = AutoTokenizer.from_pretrained(model_name)
model = AutoModelForCausalLM.from_pretrained(model_name).to(device)

rows = [tokenizer(text + tokenizer.eos_token) for text in ("the cat sat on the mat", "good dog")]
batch = DataCollatorForLanguageModeling(tokenizer, mlm=False)(rows).to(device)
loss = model(**batch).loss


def check():
    assert loss.isfinite(), "the loss is not finite"
    for labels, row in zip(batch["labels"], rows, strict=True):
        assert tokenizer.eos_token_id in labels, "the end-of-text token is never a label"
        assert labels[labels != -100].tolist() == row["input_ids"], "padding counts in the loss"

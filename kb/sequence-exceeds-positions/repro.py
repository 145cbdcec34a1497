import torch
from transformers import AutoModel, AutoTokenizer, BertModel

import tiny

device = "cuda" if torch.cuda.is_available() else "cpu"
model_name = tiny.checkpoint(BertModel, max_position_embeddings=512)
tokenizer = AutoTokenizer.from_pretrained(model_name)
model = AutoModel.from_pretrained(model_name).to(device)

text = "the cat " * 512
inputs = tokenizer(text, return_tensors="pt")
hidden = model(inputs["input_ids"].to(device), inputs["attention_mask"].to(device)).last_hidden_state


def check():
    assert hidden.shape[1] == 512 and torch.isfinite(hidden).all(), "the model did not read a full window"
    trained = AutoModel.from_pretrained(model_name).embeddings.position_embeddings.weight
    assert torch.equal(model.embeddings.position_embeddings.weight.cpu(), trained), "the trained positions were lost"

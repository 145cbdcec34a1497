import torch
from transformers import AutoModelForSequenceClassification, BertModel

import tiny

device = "cuda" if torch.cuda.is_available() else "cpu"
tokenizer, model_name = tiny.tokenizer(), tiny.checkpoint(BertModel)
batch = tokenizer(["bad cat", "a cat", "good dog"], return_tensors="pt").to(device)
labels = [1, 2, 3]

model = AutoModelForSequenceClassification.from_pretrained(model_name, num_labels=3)
output = model.to(device)(**batch, labels=torch.tensor(labels, device=device))


def check():
    assert torch.isfinite(output.loss), "the loss is not finite"
    assert len(set(labels)) == 3, "two classes were merged"
    assert output.logits.shape[1] == 3, "the model can predict classes that do not exist"

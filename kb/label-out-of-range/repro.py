import torch
from transformers import AutoModelForSequenceClassification, BertModel

import tiny

device = "cuda" if torch.cuda.is_available() else "cpu"
tokenizer, model_name = tiny.tokenizer(), tiny.checkpoint(BertModel)
batch = tokenizer(["bad cat", "a cat", "good dog", "the mat"], return_tensors="pt").to(device)
labels = [1, 2, 3, -100]
model = AutoModelForSequenceClassification.from_pretrained(model_name, num_labels=3)
output = model.to(device)(**batch, labels=torch.tensor(labels, device=device))


def check():
    assert labels[3] == -100, "the ignored row became a class"
    assert output.logits.shape[1] == 3, "the model can predict classes that do not exist"
    expected = torch.nn.functional.cross_entropy(output.logits[:3].cpu(), torch.tensor([0, 1, 2]))
    assert torch.allclose(output.loss.cpu(), expected), "the loss is not that of the three labeled rows"

import torch
from transformers import AutoModelForSequenceClassification, BertForSequenceClassification

import tiny

trained = tiny.model(BertForSequenceClassification, num_labels=5)
model_name = "classifier"
trained.save_pretrained(model_name)

num_labels = 2
model = AutoModelForSequenceClassification.from_pretrained(model_name, num_labels=num_labels)


def check():
    assert model(torch.tensor([[4, 6, 8]])).logits.shape == (1, num_labels)
    for loaded, saved in zip(model.bert.parameters(), trained.bert.parameters(), strict=True):
        assert torch.equal(loaded, saved), "the encoder was not loaded"

from sentence_transformers import CrossEncoder, InputExample, losses
from torch.utils.data import DataLoader
from transformers import BertForSequenceClassification

import tiny

model = CrossEncoder(tiny.checkpoint(BertForSequenceClassification, num_labels=1))
pairs = [["the cat is", "good"], ["the cat is", "bad"]]
loader = DataLoader([InputExample(texts=pairs[0], label=1.0), InputExample(texts=pairs[1], label=0.0)], batch_size=2)
loss = losses.CosineSimilarityLoss(model)
model.fit(loader, loss_fct=loss, epochs=60, warmup_steps=0, optimizer_params={"lr": 1e-2}, show_progress_bar=False)


def check():
    good, bad = model.predict(pairs)
    assert good > bad + 0.1

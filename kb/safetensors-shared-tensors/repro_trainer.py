import torch
from transformers import Trainer, TrainingArguments

import tiny

model = torch.nn.ModuleDict({"lm": tiny.model(tie_word_embeddings=True), "value_head": torch.nn.Linear(16, 1)})
settings = tiny.quick()
args = TrainingArguments(**settings)
Trainer(model=model, args=args).save_model("saved")


def check():
    saved = torch.load("saved/pytorch_model.bin", weights_only=True)
    assert saved["lm.lm_head.weight"].equal(model.lm.lm_head.weight), "the output layer was lost"
    assert saved["lm.model.embed_tokens.weight"].equal(model.lm.lm_head.weight), "the embeddings were lost"

import torch
from transformers import AutoModelForSeq2SeqLM

import tiny

model_name = tiny.checkpoint()
model = AutoModelForSeq2SeqLM.from_pretrained(model_name)


def check():
    input_ids = torch.tensor([[4, 6, 8]])
    assert model(input_ids).logits.equal(tiny.model()(input_ids).logits), "these are not the checkpoint's scores"

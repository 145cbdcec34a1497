import torch
from transformers import AutoModel, ElectraModel

import tiny

model = AutoModel.from_pretrained(tiny.checkpoint(ElectraModel), device_map="auto")


def check():
    saved = tiny.model(ElectraModel).get_input_embeddings().weight
    assert torch.equal(model.get_input_embeddings().weight.cpu(), saved)

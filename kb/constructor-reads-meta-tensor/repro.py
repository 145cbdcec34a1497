import torch
from transformers import LlamaForCausalLM

import tiny


class VisionModel(LlamaForCausalLM):
    def __init__(self, config):
        super().__init__(config)
        self.rates = [x.item() for x in torch.linspace(0, 0.5, config.num_hidden_layers)]


model = VisionModel.from_pretrained(tiny.checkpoint())


def check():
    assert model.rates == [0.0, 0.5], "the rates were not computed"

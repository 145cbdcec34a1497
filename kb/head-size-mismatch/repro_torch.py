from collections import OrderedDict

import torch
from torch import nn


def build_model(num_labels):
    return nn.Sequential(OrderedDict(backbone=nn.Linear(8, 16), classifier=nn.Linear(16, num_labels)))


trained = build_model(5)
state_dict = trained.state_dict()

num_labels = 2
model = build_model(num_labels)
model.load_state_dict(state_dict)


def check():
    assert model(torch.ones(1, 8)).shape == (1, num_labels)
    assert torch.equal(model.backbone.weight, trained.backbone.weight), "the backbone was not loaded"

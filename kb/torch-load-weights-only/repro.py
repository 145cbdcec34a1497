import argparse

import torch

model = torch.nn.Linear(4, 2)
torch.save({"state_dict": model.state_dict(), "args": argparse.Namespace(lr=0.01)}, "model.ckpt")

checkpoint = torch.load("model.ckpt", map_location="cpu")


def check():
    assert torch.equal(checkpoint["state_dict"]["weight"], model.weight), "the weights changed"
    assert checkpoint["args"].lr == 0.01, "the saved settings were lost"

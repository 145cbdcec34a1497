from pathlib import Path

import torch
from safetensors.torch import save_file


class Payload:
    """Unpickling this creates an empty file."""

    def __reduce__(self):
        return exec, ("open('was-run', 'w').close()",)


weights = {"weight": torch.ones(2, 4)}
save_file(weights, "model.safetensors")
torch.save({**weights, "notes": Payload()}, "model.ckpt")

state_dict = torch.load("model.ckpt")


def check():
    assert not Path("was-run").exists(), "the file's code was run"
    assert state_dict["weight"].equal(weights["weight"]), "the weights changed"

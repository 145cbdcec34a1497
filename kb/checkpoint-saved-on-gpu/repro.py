import torch
from torch import nn

# A checkpoint records only the name of each tensor's device, so this writes what a GPU would have written.
torch.serialization.register_package(0, lambda storage: "cuda:0", lambda storage, location: None)
trained = nn.Linear(4, 2)
torch.save(trained.state_dict(), "model.pt")

model = nn.Linear(4, 2)
model.load_state_dict(torch.load("model.pt"))


def check():
    assert torch.equal(model.weight, trained.weight), "the weights were not loaded"

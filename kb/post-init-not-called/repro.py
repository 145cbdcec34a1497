import torch
from safetensors.torch import save_file
from torch import nn
from transformers import PretrainedConfig, PreTrainedModel


class CustomModel(PreTrainedModel):
    config_class = PretrainedConfig

    def __init__(self, config):
        super().__init__(config)
        self.head = nn.Linear(4, 2)


weights = {"head.weight": torch.ones(2, 4), "head.bias": torch.ones(2)}
save_file(weights, "model.safetensors", {"format": "pt"})

model = CustomModel.from_pretrained(".", config=PretrainedConfig())


def check():
    assert all(tensor.equal(weights[name]) for name, tensor in model.state_dict().items())

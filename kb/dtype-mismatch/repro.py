import torch
from torch import nn

torch.manual_seed(0)
device = "cuda" if torch.cuda.is_available() else "cpu"
model = nn.Sequential(nn.Linear(8, 16), nn.GELU(), nn.Linear(16, 2)).to(device)
inputs = torch.randn(4, 8, device=device)
expected = model(inputs)

model = model.to(torch.float16)
output = model(inputs)


def check():
    assert torch.allclose(output.float(), expected, atol=1e-2), "the output differs from the float32 model's"

import torch
from torch import nn

torch.manual_seed(0)
# Most layers have gained float16 CPU kernels since torch 2.2. 3D pooling has not.
model = nn.Sequential(nn.Conv3d(3, 4, 1), nn.AvgPool3d(2))
video = torch.randn(1, 3, 4, 4, 4)
expected = model(video)

device = "cuda" if torch.cuda.is_available() else "cpu"
dtype = torch.float16
model = model.to(device, dtype)
output = model(video.to(device, dtype))


def check():
    assert torch.allclose(output.float().cpu(), expected, atol=1e-2), "the output differs from the float32 model's"

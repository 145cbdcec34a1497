import torch

device = "cuda" if torch.cuda.is_available() else "cpu"
output = torch.tensor([-2.0, 0.5, 12.0], dtype=torch.bfloat16, device=device).exp()
array = output.cpu().numpy()


def check():
    assert array.tolist() == output.tolist(), "the values changed"

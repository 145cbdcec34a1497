import torch

weight = torch.nn.Parameter(torch.zeros(1))
optimizer = torch.optim.SGD([weight], lr=1.0)
scaler = torch.amp.GradScaler("cpu")
for step in range(2):
    scaler.scale(weight.sum()).backward()
    scaler.unscale_(optimizer)
    if step % 2 == 1:
        scaler.step(optimizer)
        scaler.update()


def check():
    assert weight.item() == -2.0, "the update is not the sum of the two gradients"

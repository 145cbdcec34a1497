import torch
from torch import nn

model = nn.Linear(8, 2).to("cuda", torch.bfloat16)
initial = model.weight.detach().float()

amp_dtype = torch.float16
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
scaler = torch.amp.GradScaler("cuda", init_scale=128, enabled=amp_dtype == torch.float16)
with torch.autocast("cuda", dtype=amp_dtype):
    loss = model(torch.ones(4, 8, device="cuda")).float().sum()
scaler.scale(loss).backward()
scaler.step(optimizer)


def check():
    assert model.weight.isfinite().all(), "the weights are no longer finite"
    assert not torch.equal(model.weight.float(), initial), "the weights did not move"

from pathlib import Path

import torch

# Linux's /dev/full answers every write as a full disk does.
Path("checkpoints").mkdir()
Path("checkpoints/model.pt").symlink_to("/dev/full")
scratch_dir = Path("scratch")
model = torch.nn.Linear(256, 256)

output_dir = Path("checkpoints")
output_dir.mkdir(parents=True, exist_ok=True)
torch.save(model.state_dict(), output_dir / "model.pt")


def check():
    assert torch.load(output_dir / "model.pt")["weight"].equal(model.weight), "the checkpoint is incomplete"

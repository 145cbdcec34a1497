import os
import subprocess
from pathlib import Path

import torch

if "LOCAL_RANK" in os.environ:
    torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    Path(f"gpu-{torch.ones(1, device='cuda').device.index}").touch()
else:
    ranks = torch.cuda.device_count() + 1
    command = f"torchrun --standalone --nproc_per_node={ranks} {Path(__file__).name}"
    subprocess.run(command.replace("torchrun", "python -m torch.distributed.run").split(), check=True)


def check():
    assert len(list(Path().glob("gpu-*"))) == torch.cuda.device_count(), "a GPU was left without a rank"

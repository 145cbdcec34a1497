import shutil
import sys

import torch
from torch.utils.data import DataLoader

images = torch.ones(16, 3, 512, 512)
if shutil.disk_usage("/dev/shm").total > images.nbytes:
    sys.exit("This repro needs the sandbox's small /dev/shm.")

loader = DataLoader(images, batch_size=8, num_workers=1)
rows = sum(len(batch) for batch in loader)


def check():
    assert rows == len(images), "rows were lost"

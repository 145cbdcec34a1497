import argparse
import os
import subprocess
import sys
from pathlib import Path

if "LOCAL_RANK" in os.environ:
    parser = argparse.ArgumentParser()
    parser.add_argument("--local_rank", type=int, default=0)
    args = parser.parse_args()
    Path(f"rank-{args.local_rank}").touch()
else:
    launcher = [sys.executable, "-m", "torch.distributed.launch", "--standalone", "--nproc_per_node=2"]
    subprocess.run([*launcher, __file__], check=True)


def check():
    assert len(list(Path().glob("rank-*"))) == 2, "both processes took the same local rank"

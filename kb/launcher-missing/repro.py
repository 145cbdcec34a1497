import subprocess
from pathlib import Path

Path("worker.py").write_text("""
import torch.distributed as dist

dist.init_process_group("gloo")
dist.barrier()
open("ranks", "w").write(str(dist.get_world_size()))
dist.destroy_process_group()
""")

command = "python worker.py"
subprocess.run(command.replace("torchrun", "python -m torch.distributed.run").split(), check=True)


def check():
    assert Path("ranks").read_text() == "1", "the group did not form"

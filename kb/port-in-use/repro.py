import os
import socket
import subprocess
from pathlib import Path

first_job = socket.create_server(("127.0.0.1", 0))
# This makes the taken port torchrun's default, as 29500 is for users.
os.environ["PET_MASTER_PORT"] = str(first_job.getsockname()[1])
Path("worker.py").write_text("import os; open('started', 'w').write(os.environ['RANK'])")

command = "torchrun --nproc_per_node=1 worker.py"
subprocess.run(command.replace("torchrun", "python -m torch.distributed.run").split(), check=True)


def check():
    assert Path("started").read_text() == "0", "the worker did not start"
    assert first_job.fileno() != -1, "the first job lost its port"

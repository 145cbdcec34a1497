import os
import socket

import torch.distributed as dist

first_job = socket.create_server(("127.0.0.1", 0))
port = first_job.getsockname()[1]

os.environ["MASTER_ADDR"] = "127.0.0.1"
os.environ["MASTER_PORT"] = str(port)
dist.init_process_group("gloo", rank=0, world_size=1)


def check():
    dist.barrier()
    assert first_job.fileno() != -1, "the first job lost its port"

import os

import torch
import torch.distributed as dist
from accelerate import Accelerator
from transformers import AutoModelForCausalLM

import tiny

rank = 1 if os.fork() == 0 else 0
os.environ.update(RANK=str(rank), LOCAL_RANK=str(rank), WORLD_SIZE="2", LOCAL_WORLD_SIZE="2", MASTER_ADDR="127.0.0.1")
dist.init_process_group("gloo", store=dist.FileStore("store", 2), rank=rank, world_size=2)
accelerator = Accelerator(cpu=True)
# transformers 5 saves on rank 0 only.
names = [tiny.checkpoint()]
dist.broadcast_object_list(names)
model_name = names[0]

# With little room on the CPU, "auto" splits the model between it and the disk, as it would between two GPUs.
limits = {"max_memory": {"cpu": "20KB"}, "offload_folder": f"offload-{rank}"}
model = AutoModelForCausalLM.from_pretrained(model_name, device_map="auto", **limits)
model = accelerator.prepare(model)

input_ids = torch.tensor([[4, 6, 8, 10 + rank]])
accelerator.backward(model(input_ids, labels=input_ids).loss)
gradients = accelerator.gather(next(model.parameters()).grad[None])
dist.barrier()
if rank == 1:
    os._exit(0)


def check():
    assert gradients[0].any(), "there are no gradients"
    assert torch.equal(gradients[0], gradients[1]), "the ranks' gradients differ"

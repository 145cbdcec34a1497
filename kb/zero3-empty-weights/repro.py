from pathlib import Path

import torch
import torch.distributed as dist
from torch.distributed.fsdp import FullyShardedDataParallel
from transformers import AutoModelForCausalLM

import tiny

output_dir = "trained"


def train(rank):
    dist.init_process_group("gloo", init_method=Path("rendezvous").resolve().as_uri(), rank=rank, world_size=2)
    model = tiny.model()
    wrapped_model = FullyShardedDataParallel(model, device_id=torch.device("cpu"), use_orig_params=True)
    input_ids = torch.tensor([[4, 6, 8]])
    wrapped_model(input_ids, labels=input_ids).loss.backward()
    if rank == 0:
        model.save_pretrained(output_dir)
    dist.barrier()


torch.multiprocessing.start_processes(train, nprocs=2, start_method="fork")
reloaded = AutoModelForCausalLM.from_pretrained(output_dir)


def check():
    for loaded, saved in zip(reloaded.parameters(), tiny.model().parameters(), strict=True):
        assert torch.equal(loaded, saved), "the trained weights were lost"

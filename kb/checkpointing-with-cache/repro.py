import torch
from torch.distributed.algorithms._checkpoint.checkpoint_wrapper import apply_activation_checkpointing

import tiny

ids = torch.tensor([[4, 5, 6]])
model = tiny.model()
apply_activation_checkpointing(model, check_fn=lambda module: type(module).__name__.endswith("DecoderLayer"))
model.train()
model(ids, labels=ids).loss.backward()


def check():
    plain = tiny.model()
    plain(ids, labels=ids).loss.backward()
    for ours, theirs in zip(model.parameters(), plain.parameters(), strict=True):
        assert torch.allclose(ours.grad, theirs.grad, atol=1e-6)

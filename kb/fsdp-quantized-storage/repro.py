import torch
import torch.distributed as dist
from torch.distributed.fsdp import FullyShardedDataParallel as FSDP
from torch.distributed.fsdp.wrap import ModuleWrapPolicy
from transformers import AutoModelForCausalLM, BitsAndBytesConfig

import tiny

dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
model_name, ids = tiny.checkpoint(), torch.tensor([[4, 5, 6]])
quantization = BitsAndBytesConfig(load_in_4bit=True)
model = AutoModelForCausalLM.from_pretrained(model_name, quantization_config=quantization, torch_dtype=torch.bfloat16)
expected = model.train()(ids).logits
policy = ModuleWrapPolicy([type(model.model.layers[0].mlp)])
model = FSDP(model, auto_wrap_policy=policy, device_id=torch.device("cpu"), use_orig_params=True)


def check():
    assert model.is_loaded_in_4bit, "the model is no longer quantized"
    assert torch.allclose(model(ids).logits, expected, atol=1e-2), "sharding changed the logits"

import torch
from transformers import AutoModelForCausalLM

import tiny

# The weights take 256 MiB in float32.
torch.cuda.set_per_process_memory_fraction(230 * 2**20 / torch.cuda.get_device_properties(0).total_memory)
model_name = tiny.checkpoint(hidden_size=1024, intermediate_size=4096, num_hidden_layers=4)

model = AutoModelForCausalLM.from_pretrained(model_name).to("cuda")


def check():
    with torch.no_grad():
        logits = model(torch.tensor([[4, 6, 8]], device="cuda")).logits
    assert logits.isfinite().all(), "the scores are not finite"

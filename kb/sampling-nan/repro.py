import torch
from transformers import AutoModelForCausalLM

import tiny

# Like many models trained in bfloat16, this one has activations beyond float16's largest value.
source = tiny.model()
for weight in source.model.layers[0].mlp.parameters():
    weight.data *= 3000
source.save_pretrained("checkpoint")

device = "cuda" if torch.cuda.is_available() else "cpu"
model = AutoModelForCausalLM.from_pretrained("checkpoint", torch_dtype=torch.float16).to(device)
input_ids = torch.tensor([[4, 6, 8, 10]], device=device)
output = model.generate(input_ids, do_sample=True, max_new_tokens=4)


def check():
    assert model(output).logits.isfinite().all(), "the scores are not finite"
    expected = source.to(device)(input_ids).logits
    assert torch.allclose(model(input_ids).logits.float(), expected, atol=0.05), "the scores are not the checkpoint's"
    assert output.shape[1] > input_ids.shape[1], "nothing was generated"

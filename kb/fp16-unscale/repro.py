import torch
from transformers import AutoModelForCausalLM

import tiny

device = "cuda" if torch.cuda.is_available() else "cpu"
model_name = tiny.checkpoint()
model = AutoModelForCausalLM.from_pretrained(model_name, torch_dtype=torch.float16).to(device)
for name, param in model.named_parameters():
    param.requires_grad = "q_proj" in name
trained = [param for param in model.parameters() if param.requires_grad]
initial = trained[0].detach().float().clone()

optimizer = torch.optim.AdamW(trained, lr=1e-3)
scaler = torch.amp.GradScaler(device, init_scale=128)
input_ids = torch.tensor([[4, 6, 8, 10, 4, 12]], device=device)
for _ in range(2):
    optimizer.zero_grad()
    with torch.autocast(device, dtype=torch.float16):
        loss = model(input_ids, labels=input_ids).loss
    scaler.scale(loss).backward()
    scaler.step(optimizer)
    scaler.update()


def check():
    assert all(param.isfinite().all() for param in trained), "the weights are no longer finite"
    assert not torch.equal(trained[0].float(), initial), "the weights did not move"
    plain = AutoModelForCausalLM.from_pretrained(model_name).float().to(device)
    plain(input_ids, labels=input_ids).loss.backward()
    descent = -plain.model.layers[0].self_attn.q_proj.weight.grad.sign()
    assert ((trained[0].float() - initial).sign() == descent).float().mean() > 0.7, "the weights moved the wrong way"

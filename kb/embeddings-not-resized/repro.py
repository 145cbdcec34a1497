import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import tiny

device = "cuda" if torch.cuda.is_available() else "cpu"
model_name = tiny.checkpoint()
tokenizer = AutoTokenizer.from_pretrained(model_name)
tokenizer.add_special_tokens({"additional_special_tokens": ["<tool>"]})
model = AutoModelForCausalLM.from_pretrained(model_name).to(device)

batch = tokenizer("hello <tool> world", return_tensors="pt").to(device)
loss = model(**batch, labels=batch["input_ids"]).loss


def check():
    assert torch.isfinite(loss), "the loss is not finite"
    trained = AutoModelForCausalLM.from_pretrained(model_name).get_input_embeddings().weight
    kept = model.get_input_embeddings().weight[: len(trained)].cpu()
    assert torch.equal(kept, trained), "the pretrained embeddings were lost"

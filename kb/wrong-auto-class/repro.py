import torch
from transformers import AutoModelForCausalLM
from transformers.models.t5 import T5Config, T5ForConditionalGeneration

config = T5Config(vocab_size=32, d_model=16, d_kv=8, d_ff=32, num_layers=1, num_heads=2, decoder_start_token_id=0)
saved = T5ForConditionalGeneration(config).eval()
model_name = "t5"
saved.save_pretrained(model_name)

model = AutoModelForCausalLM.from_pretrained(model_name)


def check():
    input_ids = torch.tensor([[4, 6, 8]])
    assert model.generate(input_ids, max_new_tokens=3).equal(saved.generate(input_ids, max_new_tokens=3))

import torch
from peft import LoraConfig, get_peft_model
from transformers import T5Config, T5ForConditionalGeneration

torch.manual_seed(0)
config = T5Config(vocab_size=32, d_model=16, d_kv=8, d_ff=32, num_layers=1, num_heads=2, decoder_start_token_id=0)
base = T5ForConditionalGeneration(config).eval()
input_ids = torch.tensor([[4, 5, 6]])
expected = base.generate(inputs=input_ids, max_new_tokens=4)

model = get_peft_model(base, LoraConfig(task_type="SEQ_2_SEQ_LM")).eval()
output = model.generate(input_ids, max_new_tokens=4)


def check():
    assert torch.equal(output, expected), "the output changed"

import torch
from transformers import LlamaConfig, LlamaForCausalLM

config = LlamaConfig(vocab_size=32, hidden_size=16, intermediate_size=32, num_hidden_layers=1, num_attention_heads=2)
input_ids = torch.tensor([[4, 6, 8]])
loss = LlamaForCausalLM(config)(input_ids, labels=input_ids).loss


def check():
    assert loss.isfinite(), "the model does not run"

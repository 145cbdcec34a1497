import torch
from bitsandbytes.functional import dequantize_4bit, quantize_4bit

torch.manual_seed(0)
weight = torch.randn(64, 64, device="cuda", dtype=torch.float16)
packed, state = quantize_4bit(weight, quant_type="nf4")


def check():
    error = (dequantize_4bit(packed, state) - weight).abs().mean()
    assert error < 0.2, "the weights did not survive quantisation"

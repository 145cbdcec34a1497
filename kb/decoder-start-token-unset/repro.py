import torch
from transformers import BertLMHeadModel, BertModel, EncoderDecoderModel

import tiny

tokenizer = tiny.tokenizer()
decoder = tiny.model(BertLMHeadModel, is_decoder=True, add_cross_attention=True)
model = EncoderDecoderModel(encoder=tiny.model(BertModel), decoder=decoder).eval()
ids = torch.tensor([tokenizer.encode("the cat sat")])
output = model(input_ids=ids, labels=ids)


def check():
    shifted = torch.tensor([tokenizer.encode("<s> the cat")])
    expected = model(input_ids=ids, decoder_input_ids=shifted).logits
    assert torch.allclose(output.logits, expected, atol=1e-5), "the decoder did not start from the start token"

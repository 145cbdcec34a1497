import torch
from transformers import Wav2Vec2ForCTC

import tiny

sizes = {"conv_dim": [8] * 7, "num_conv_pos_embedding_groups": 2}
model_name = tiny.checkpoint(Wav2Vec2ForCTC, vocab_size=8, **sizes)
tokenizer = tiny.tokenizer()
model = Wav2Vec2ForCTC.from_pretrained(model_name)
outputs = model(torch.randn(1, 4000), labels=torch.tensor([[len(tokenizer) - 1]]))


def check():
    assert outputs.logits.shape[-1] == len(tokenizer) and outputs.loss.isfinite()

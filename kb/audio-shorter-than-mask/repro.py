import torch
from transformers import Wav2Vec2ForCTC

import tiny

sizes = {"conv_dim": [8] * 7, "num_conv_pos_embedding_groups": 2}
model = tiny.model(Wav2Vec2ForCTC, **sizes).train()
clips = [torch.randn(1600), torch.randn(16000)]
logits = [model(clip[None]).logits for clip in clips]


def check():
    assert logits[-1].shape[1] == 49

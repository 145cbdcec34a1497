import torch
from transformers import WhisperConfig, WhisperForConditionalGeneration

sizes = {"d_model": 8, "encoder_layers": 1, "decoder_layers": 1, "encoder_ffn_dim": 8, "decoder_ffn_dim": 8}
heads = {"encoder_attention_heads": 1, "decoder_attention_heads": 1}
model = WhisperForConditionalGeneration(WhisperConfig(**sizes, **heads))
features = torch.randn(1, 80, 3000)
rows = [{"labels": [7] * 20}, {"labels": [7] * 500}]
losses = [model(features, labels=torch.tensor([row["labels"]])).loss for row in rows]


def check():
    assert [len(row["labels"]) for row in rows] == [20] and losses[0].isfinite(), "the short row was not kept whole"

import torch
from transformers import WhisperConfig, WhisperFeatureExtractor, WhisperForConditionalGeneration

sizes = {"d_model": 8, "encoder_layers": 1, "decoder_layers": 1, "encoder_ffn_dim": 8, "decoder_ffn_dim": 8}
heads = {"encoder_attention_heads": 1, "decoder_attention_heads": 1}
model = WhisperForConditionalGeneration(WhisperConfig(**sizes, **heads))
feature_extractor = WhisperFeatureExtractor()
audio = torch.randn(16000).numpy()
features = feature_extractor(audio, sampling_rate=16000, padding=True, return_tensors="pt").input_features
states = model.get_encoder()(features).last_hidden_state


def check():
    assert states.shape == (1, 1500, 8), "the encoder did not get 30 seconds"

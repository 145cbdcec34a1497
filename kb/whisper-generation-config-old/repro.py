import torch
from transformers import GenerationConfig, WhisperConfig, WhisperForConditionalGeneration

sizes = {"d_model": 8, "encoder_layers": 1, "decoder_layers": 1, "encoder_ffn_dim": 8, "decoder_ffn_dim": 8}
heads = {"encoder_attention_heads": 1, "decoder_attention_heads": 1}
model = WhisperForConditionalGeneration(WhisperConfig(**sizes, **heads)).eval()
ids = {"lang_to_id": {"<|fr|>": 50265}, "task_to_id": {"transcribe": 50359}, "decoder_start_token_id": 50258}
GenerationConfig(is_multilingual=True, eos_token_id=50257, pad_token_id=50257, **ids).save_pretrained("whisper-base")
features = torch.randn(1, 80, 3000)
output = model.generate(features, language="fr", max_new_tokens=2, return_dict_in_generate=True)


def check():
    assert output.sequences[0, 1] == 50265, "decoding did not start with the language's token"

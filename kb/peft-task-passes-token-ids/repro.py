import torch
from peft import LoraConfig, get_peft_model
from transformers import WhisperConfig, WhisperForConditionalGeneration

sizes = {"d_model": 12, "encoder_layers": 1, "decoder_layers": 1, "num_mel_bins": 4, "max_source_positions": 4}
base = WhisperForConditionalGeneration(WhisperConfig(**sizes)).eval()
batch = {"input_features": torch.randn(1, 4, 8), "labels": torch.tensor([[4, 5]])}
expected = base(**batch).loss

config = LoraConfig(task_type="SEQ_2_SEQ_LM", target_modules=["q_proj", "v_proj"])
loss = get_peft_model(base, config)(**batch).loss


def check():
    assert torch.allclose(loss, expected, atol=1e-5)

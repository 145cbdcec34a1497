import json
from pathlib import Path

import torch
from transformers import Qwen2VLConfig, Qwen2VLForConditionalGeneration

text = {
    "vocab_size": 32,
    "hidden_size": 16,
    "intermediate_size": 16,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "num_key_value_heads": 2,
}
vision = {"depth": 1, "embed_dim": 16, "hidden_size": 16, "num_heads": 2}
saved = Qwen2VLForConditionalGeneration(Qwen2VLConfig(vision_config=vision, **text))
saved.save_pretrained("merged")
# The part that transformers 4.52 adds when it saves this model.
path = Path("merged/config.json")
path.write_text(json.dumps({"text_config": text, **json.loads(path.read_text())}))

model = Qwen2VLForConditionalGeneration.from_pretrained("merged")


def check():
    assert torch.equal(model.lm_head.weight, saved.lm_head.weight), "the saved weights were not loaded"

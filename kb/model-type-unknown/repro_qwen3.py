from pathlib import Path

from transformers import AutoConfig

model_name = "."
Path("config.json").write_text('{"model_type": "qwen3"}')

config = AutoConfig.from_pretrained(model_name)


def check():
    assert type(config).__name__ == "Qwen3Config", "the checkpoint was read as another architecture"

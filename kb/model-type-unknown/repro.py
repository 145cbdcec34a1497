import json
from pathlib import Path

from transformers import AutoConfig

model_name = "."
Path("config.json").write_text(json.dumps({"model_type": "gemma4"}))

config = AutoConfig.from_pretrained(model_name)


def check():
    assert type(config).__name__ == "Gemma4Config", "the checkpoint was read as another architecture"

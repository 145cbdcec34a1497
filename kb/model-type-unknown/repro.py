import json
from pathlib import Path

from transformers import CONFIG_MAPPING, AutoConfig

model_name = "."
Path("config.json").write_text(json.dumps({"model_type": "gemma4"}))

config = AutoConfig.from_pretrained(model_name)


def check():
    assert type(config) is CONFIG_MAPPING["gemma4"], "the checkpoint was read as another architecture"

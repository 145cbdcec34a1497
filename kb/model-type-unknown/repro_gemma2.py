from pathlib import Path

from transformers import AutoConfig

model_name = "."
Path("config.json").write_text('{"model_type": "gemma2"}')

config = AutoConfig.from_pretrained(model_name)


def check():
    assert config.final_logit_softcapping == 30, "the checkpoint was read as another architecture"

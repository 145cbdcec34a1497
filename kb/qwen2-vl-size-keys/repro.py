import json
from pathlib import Path

from transformers import Qwen2VLImageProcessor

saved = {"size": {"min_pixels": 3136, "max_pixels": 1003520}}
Path("preprocessor_config.json").write_text(json.dumps(saved))

processor = Qwen2VLImageProcessor.from_pretrained(".")


def check():
    assert (processor.min_pixels, processor.max_pixels) == (3136, 1003520), "the limits changed"

from pathlib import Path

from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import AutoTokenizer

model_name = "."
backend = Tokenizer(models.WordLevel({"<unk>": 0, "hello": 1, "world": 2}, unk_token="<unk>"))
backend.pre_tokenizer = pre_tokenizers.Whitespace()
backend.save("tokenizer.json")
# The class name that transformers 5 saves.
Path("tokenizer_config.json").write_text('{"tokenizer_class": "TokenizersBackend"}')

tokenizer = AutoTokenizer.from_pretrained(model_name)


def check():
    assert tokenizer("hello world")["input_ids"] == [1, 2]

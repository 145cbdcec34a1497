from pathlib import Path

from tokenizers import Tokenizer, models
from transformers import AutoTokenizer

model_name = "."
Tokenizer(models.BPE({"<unk>": 0, "a": 1, "b": 2, "ab": 3}, [("a", "b")], unk_token="<unk>")).save("tokenizer.json")
Path("tokenizer_config.json").write_text('{"tokenizer_class": "GemmaTokenizer"}')
tokenizer = AutoTokenizer.from_pretrained(model_name)


def check():
    assert type(tokenizer).__name__.startswith("GemmaTokenizer"), "the files were read by another class"
    assert tokenizer.convert_tokens_to_ids("ab") == 3, "the vocabulary was lost"

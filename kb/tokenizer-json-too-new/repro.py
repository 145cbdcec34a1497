import json
from pathlib import Path

from transformers import AutoTokenizer

model_name = "."
# From tokenizers 0.20 on, each merge is saved as a pair. It used to be one string.
bpe = {"type": "BPE", "vocab": {"c": 0, "a": 1, "t": 2, "ca": 3, "cat": 4}, "merges": [["c", "a"], ["ca", "t"]]}
Path("tokenizer.json").write_text(json.dumps({"version": "1.0", "added_tokens": [], "model": bpe}))
Path("tokenizer_config.json").write_text('{"tokenizer_class": "PreTrainedTokenizerFast"}')

tokenizer = AutoTokenizer.from_pretrained(model_name)


def check():
    assert tokenizer("catca")["input_ids"] == [4, 3], "the merges were lost"

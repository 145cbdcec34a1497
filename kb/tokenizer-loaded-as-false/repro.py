from pathlib import Path

from transformers import LlamaTokenizer

import tiny

model_name = tiny.checkpoint()
Path(model_name, "tokenizer.model").write_text("IQ== 0\nIg== 1\n")
tokenizer = LlamaTokenizer.from_pretrained(model_name)
pad_id = tokenizer.pad_token_id


def check():
    assert pad_id == tiny.VOCABULARY["<pad>"]

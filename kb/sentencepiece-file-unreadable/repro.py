from pathlib import Path

from transformers import LlamaTokenizer

import tiny

model_name = tiny.checkpoint()
# tiktoken's format: a token in base64 and its rank, on each line.
Path(model_name, "tokenizer.model").write_text("dGhl 0\nY2F0 1\n")
tokenizer = LlamaTokenizer.from_pretrained(model_name)


def check():
    assert tokenizer("the cat")["input_ids"] == [tiny.VOCABULARY["the"], tiny.VOCABULARY["cat"]], "other ids"

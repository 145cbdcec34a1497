from transformers import LlamaTokenizer

import tiny

model_name = tiny.checkpoint()
tokenizer = LlamaTokenizer.from_pretrained(model_name)


def check():
    assert tokenizer("the cat")["input_ids"] == [tiny.VOCABULARY["the"], tiny.VOCABULARY["cat"]], "other ids"

from transformers import ByT5Tokenizer

tokenizer, text = ByT5Tokenizer(), "hi"

encoding = tokenizer.encode_plus(text, max_length=5, padding="max_length")


def check():
    assert encoding["attention_mask"] == [1, 1, 1, 0, 0]

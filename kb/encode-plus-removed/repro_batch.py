from transformers import ByT5Tokenizer

tokenizer, texts = ByT5Tokenizer(), ["a", "abc"]

batch = tokenizer.batch_encode_plus(texts, padding=True)


def check():
    assert batch["attention_mask"] == [[1, 1, 0, 0], [1, 1, 1, 1]]

import tiny

tokenizer = tiny.tokenizer()
batch = {"tokens": [["the", "cat", "sat."], ["good", "dog", "?"]]}
encoded = tokenizer(batch["tokens"])


def check():
    assert tokenizer.convert_ids_to_tokens(encoded["input_ids"][0]) == ["the", "cat", "sat", "."], "words were lost"
    assert encoded.word_ids(0) == [0, 1, 2, 2], "the tokens no longer map to their words"

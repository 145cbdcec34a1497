import tiny

tokenizer = tiny.tokenizer()
encoding = tokenizer(["the cat sat on", "hello"], truncation=True, max_length=2)
sample_mapping = encoding["overflow_to_sample_mapping"]


def check():
    assert sample_mapping == [0, 0, 1]

import tiny

tokenizer = tiny.tokenizer()
ids = tokenizer("the cat " * 400, truncation=True, max_length=tokenizer.model_max_length).input_ids


def check():
    assert len(ids) == 512, "the text was not cut at the limit"

import tiny

tokenizer = tiny.tokenizer()
texts = ["the cat sat on the mat", "good dog"]
batch = tokenizer(texts, return_tensors="pt")


def check():
    assert batch["attention_mask"].sum(dim=1).tolist() == [6, 2], "rows were cut or lost"

from datasets import Dataset

rows = [{"question": "2 + 2", "answer": 4}, {"question": "the capital of France", "answer": "Paris"}]
dataset = Dataset.from_list(rows)


def check():
    assert list(dataset["answer"]) == ["4", "Paris"], "an answer was lost"

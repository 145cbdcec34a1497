from datasets import Dataset

messages = [
    {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": "what is this ?"}]},
    {"role": "assistant", "content": "a cat"},
]
dataset = Dataset.from_list([{"messages": messages}])


def check():
    question, answer = dataset[0]["messages"]
    assert [part["type"] for part in question["content"]] == ["image", "text"], "the image part was lost"
    assert answer["content"][0]["text"] == "a cat", "the answer was lost"

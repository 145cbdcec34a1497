from datasets import Dataset
from trl import apply_chat_template

import tiny

tokenizer = tiny.tokenizer()
tokenizer.chat_template = "{% for message in messages %}{{ message.content }}.{% endfor %}"
chat = [{"role": "user", "content": "hello"}]
dataset = Dataset.from_dict({"prompt": [chat], "messages": [chat]})
dataset = dataset.map(lambda row: apply_chat_template(row, tokenizer))


def check():
    assert dataset[0]["prompt"] == "hello."

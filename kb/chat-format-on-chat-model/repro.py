from trl import setup_chat_format

import tiny

model, tokenizer = tiny.model(), tiny.tokenizer()
tokenizer.chat_template = "{% for message in messages %}<s> {{ message.content }}{% endfor %}"
model, tokenizer = setup_chat_format(model, tokenizer)


def check():
    assert tokenizer.apply_chat_template([{"role": "user", "content": "good"}], tokenize=False) == "<s> good"

import tiny

tokenizer = tiny.tokenizer()
tokenizer.chat_template = "{% for message in messages %}{{ message['role'] + ' : ' + message['content'] }} {% endfor %}"
row = {"question": "hello"}
messages = row["question"]
text = tokenizer.apply_chat_template(messages, tokenize=False)


def check():
    assert text.split() == ["user", ":", "hello"], "the message did not reach the prompt"

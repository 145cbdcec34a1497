import tiny

tokenizer = tiny.tokenizer()
tokenizer.chat_template = "{% for message in messages %}{{ message['role'] + ' : ' + message['content'] }} {% endfor %}"
messages = [{"role": "user", "content": [{"type": "text", "text": "hello"}]}]
text = tokenizer.apply_chat_template(messages, tokenize=False)


def check():
    assert text.split() == ["user", ":", "hello"], "the message did not reach the prompt"

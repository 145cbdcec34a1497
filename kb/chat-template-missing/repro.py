from transformers import AutoTokenizer

import tiny

model_name, instruct_model_name = tiny.checkpoint(), tiny.checkpoint()
template = "{% for message in messages %}{{ message.role }} : {{ message.content }} </s> {% endfor %}"
tiny.update_json(f"{instruct_model_name}/tokenizer_config.json", chat_template=template)

tokenizer = AutoTokenizer.from_pretrained(model_name)
messages = [{"role": "user", "content": "hello"}, {"role": "assistant", "content": "good dog"}]
text = tokenizer.apply_chat_template(messages, tokenize=False)


def check():
    assert "hello" in text and "good dog" in text, "the messages are not in the prompt"
    assert text.index("user") < text.index("hello") < text.index("assistant"), "the turns are not marked"

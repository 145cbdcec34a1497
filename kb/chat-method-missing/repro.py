from transformers import Qwen2ForCausalLM

import tiny

model = tiny.model(Qwen2ForCausalLM).eval()
tokenizer = tiny.tokenizer()
tokenizer.chat_template = "{% for m in messages %}{{ m.role }} : {{ m.content }} {% endfor %}assistant :"
reply, history = model.chat(tokenizer, "hello", history=None)


def check():
    prompt = tokenizer("user : hello assistant :", return_tensors="pt")
    expected = model.generate(**prompt, max_new_tokens=8)[0, 5:]
    assert reply == tokenizer.decode(expected), "the reply does not continue the formatted conversation"

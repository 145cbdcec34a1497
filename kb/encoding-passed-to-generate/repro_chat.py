import torch

import tiny

device = "cuda" if torch.cuda.is_available() else "cpu"
model, tokenizer = tiny.model().to(device), tiny.tokenizer()
tokenizer.chat_template = "{% for message in messages %}{{ message.role }} : {{ message.content }}{% endfor %}"
messages = [{"role": "user", "content": "hello"}]

inputs = tokenizer.apply_chat_template(messages, return_tensors="pt").to(device)
outputs = model.generate(inputs, max_new_tokens=8)


def check():
    assert tokenizer.decode(outputs[0, :3]) == "user : hello" and outputs.shape[1] > 3, "no reply follows the prompt"

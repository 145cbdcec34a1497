import tiny

# Gemma's and Mistral's templates make the same demand.
tokenizer = tiny.tokenizer()
tokenizer.chat_template = """
{%- for message in messages %}
  {%- if message.role != ("user" if loop.index is odd else "assistant") %}
    {{- raise_exception("Conversation roles must alternate user/assistant/user/assistant/...") }}
  {%- endif %}
  {{- message.role }} : {{ message.content }} </s>
{%- endfor %}"""

messages = [
    {"role": "system", "content": "yes no"},
    {"role": "user", "content": "hello"},
    {"role": "user", "content": "is the cat good ?"},
    {"role": "assistant", "content": "the cat is bad"},
]
text = tokenizer.apply_chat_template(messages, tokenize=False)


def check():
    assert "yes no" in text, "the system message was dropped"
    assert text.index("yes no") < text.index("hello") < text.index("cat good") < text.index("assistant :")

from datasets import Dataset
from trl import SFTConfig, SFTTrainer

import tiny

tokenizer, model = tiny.tokenizer(), tiny.model()
tokenizer.chat_template = """
{% for message in messages %}
{% if message.role == "assistant" %}
assistant : {{ message.content }} {{ eos_token }}
{% else %}
{{ message.role }} : {{ message.content }}
{% endif %}
{% endfor %}"""
messages = [{"role": "user", "content": "is the cat good ?"}, {"role": "assistant", "content": "yes"}]
dataset = Dataset.from_list([{"messages": messages}] * 2)

args = SFTConfig(
    assistant_only_loss=True,
    **tiny.quick(bf16=False, gradient_checkpointing=False),
)
trainer = SFTTrainer(model=model, args=args, train_dataset=dataset, processing_class=tokenizer)
trainer.train()


def check():
    labels = next(iter(trainer.get_train_dataloader()))["labels"][0]
    learned = tokenizer.convert_ids_to_tokens(labels[labels != -100].tolist())
    assert "yes" in learned and "cat" not in learned, "the loss covers the user's words"
    assert learned[-1] == tokenizer.eos_token, "the end token is outside the loss"

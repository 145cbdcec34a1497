from tokenizers import processors
from transformers import DataCollatorForLanguageModeling, Trainer, TrainingArguments

import tiny

# Like Llama 3's, this tokenizer adds BOS, and so does its chat template.
tokenizer = tiny.tokenizer()
tokenizer.backend_tokenizer.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 1)])
tokenizer.chat_template = (
    "{{ bos_token }}{% for m in messages %}{{ m.role }} : {{ m.content }}{{ eos_token }}{% endfor %}"
)

messages = [{"role": "user", "content": "hello"}, {"role": "assistant", "content": "hello world"}]
text = tokenizer.apply_chat_template(messages, tokenize=False)
row = tokenizer(text)
collator = DataCollatorForLanguageModeling(tokenizer, mlm=False)
Trainer(tiny.model(), TrainingArguments(**tiny.quick()), train_dataset=[row] * 8, data_collator=collator).train()


def check():
    at_inference = tokenizer.apply_chat_template(messages, return_dict=True)["input_ids"]
    assert row["input_ids"] == at_inference, "training and inference see different tokens"

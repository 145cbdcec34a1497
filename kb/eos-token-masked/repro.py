from transformers import (
    AutoModelForCausalLM,
    AutoTokenizer,
    DataCollatorForLanguageModeling,
    Trainer,
    TrainingArguments,
)

import tiny

name = tiny.checkpoint(pad=False)
tokenizer = AutoTokenizer.from_pretrained(name)
tokenizer.pad_token = tokenizer.eos_token
model = AutoModelForCausalLM.from_pretrained(name)

texts = ["the cat is good ? yes", "a dog ran ? no"] * 4
rows = [tokenizer(text + tokenizer.eos_token) for text in texts]
args = TrainingArguments(**tiny.quick(max_steps=30, learning_rate=0.02))
Trainer(model, args, train_dataset=rows, data_collator=DataCollatorForLanguageModeling(tokenizer, mlm=False)).train()


def check():
    prompt = tokenizer("the cat is good ? yes", return_tensors="pt")
    assert model(**prompt.to(model.device)).logits[0, -1].argmax() == tokenizer.eos_token_id, "the model does not stop"

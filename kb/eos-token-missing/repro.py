from transformers import DataCollatorForSeq2Seq, Trainer, TrainingArguments

import tiny

tokenizer = tiny.tokenizer()


def encode(prompt, answer):
    row = tokenizer(prompt + answer)
    start = len(tokenizer.encode(prompt))
    return {**row, "labels": [-100] * start + row["input_ids"][start:]}


pairs = [("the cat is good ?", " yes"), ("a dog ran ?", " no"), ("the dog sat on ?", " the mat"), ("hello ?", " world")]
rows = [encode(prompt, answer) for prompt, answer in pairs * 2]
model = tiny.model()
args = TrainingArguments(**tiny.quick(max_steps=30, learning_rate=0.02))
Trainer(model, args, train_dataset=rows, data_collator=DataCollatorForSeq2Seq(tokenizer)).train()


def check():
    prompt = tokenizer("the cat is good ? yes", return_tensors="pt")
    assert model(**prompt.to(model.device)).logits[0, -1].argmax() == tokenizer.eos_token_id, "the model does not stop"

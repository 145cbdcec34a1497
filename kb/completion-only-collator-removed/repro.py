from datasets import Dataset
from trl import DataCollatorForCompletionOnlyLM, SFTConfig, SFTTrainer

import tiny

tokenizer, response_template = tiny.tokenizer(), "assistant :"
dataset = Dataset.from_dict({"question": ["is the cat good ? assistant :"], "answer": [" yes"]})
dataset = dataset.map(lambda row: {"text": row["question"] + row["answer"]})

trainer = SFTTrainer(
    model=tiny.model(),
    args=SFTConfig(**tiny.quick(bf16=False)),
    train_dataset=dataset,
    processing_class=tokenizer,
    data_collator=DataCollatorForCompletionOnlyLM(response_template, tokenizer=tokenizer),
)


def check():
    [batch] = trainer.get_train_dataloader()
    trained = batch["labels"][batch["labels"] != -100]
    assert tokenizer.decode(trained, skip_special_tokens=True) == "yes", "the prompt is trained on"

from transformers import (
    AutoModelForCausalLM,
    AutoTokenizer,
    DataCollatorForLanguageModeling,
    Trainer,
    TrainingArguments,
    set_seed,
)

import tiny

model_name = tiny.checkpoint()
tokenizer = AutoTokenizer.from_pretrained(model_name)
model = AutoModelForCausalLM.from_pretrained(model_name)
PROMPT = 3
dataset = []
for length in range(1, 65):
    row = tokenizer("user hello assistant" + " yes" * length)
    dataset.append({**row, "labels": [-100] * PROMPT + row["input_ids"][PROMPT:]})

args = TrainingArguments(
    per_device_train_batch_size=4,
    **tiny.quick(),
)
data_collator = DataCollatorForLanguageModeling(tokenizer, mlm=False)
trainer = Trainer(model=model, args=args, train_dataset=dataset, data_collator=data_collator)
loss = trainer.train().training_loss


def check():
    assert 0 < loss < 10, "the loss is not a usable number"
    set_seed(0)
    batches = list(trainer.get_train_dataloader())
    for batch in batches:
        assert (batch["labels"][:, :PROMPT] == -100).all(), "the prompt mask was overwritten"
        assert (batch["labels"][batch["attention_mask"] == 0] == -100).all(), "padding counts in the loss"
    if getattr(args, "group_by_length", False) or getattr(args, "train_sampling_strategy", "") == "group_by_length":
        plain = Trainer(model, TrainingArguments(**tiny.quick(per_device_train_batch_size=4)), data_collator, dataset)
        grouped, shuffled = (
            sum(int((batch["attention_mask"] == 0).sum()) for batch in epoch)
            for epoch in (batches, plain.get_train_dataloader())
        )
        assert grouped < shuffled / 2, f"grouping left {grouped} of {shuffled} padding tokens"

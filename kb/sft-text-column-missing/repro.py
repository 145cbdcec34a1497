from datasets import Dataset
from trl import SFTConfig, SFTTrainer

import tiny

tokenizer, model = tiny.tokenizer(), tiny.model()
dataset = Dataset.from_dict({"question": ["is the cat good ?", "is a dog bad ?"], "answer": [" yes", " no"]})

args = SFTConfig(
    **tiny.quick(bf16=False, gradient_checkpointing=False),
)
trainer = SFTTrainer(model=model, args=args, train_dataset=dataset, processing_class=tokenizer)
loss = trainer.train().training_loss


def check():
    assert 0 < loss < 10, "the loss is not a usable number"
    text = tokenizer.decode(trainer.train_dataset[0]["input_ids"])
    assert "cat good" in text and "yes" in text, "the question or its answer is missing from the training text"

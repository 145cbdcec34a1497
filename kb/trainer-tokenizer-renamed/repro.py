from pathlib import Path

from transformers import Trainer, TrainingArguments

import tiny

model, tokenizer = tiny.model(), tiny.tokenizer()
args = TrainingArguments(**tiny.quick())

trainer = Trainer(model=model, args=args, tokenizer=tokenizer)
trainer.save_model("saved")


def check():
    assert Path("saved/tokenizer.json").exists(), "the model was saved without its tokenizer"

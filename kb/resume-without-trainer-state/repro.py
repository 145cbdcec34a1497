from transformers import Trainer, TrainingArguments

import tiny

rows = [{"input_ids": [4, 6, 8], "labels": [4, 6, 8]}]
trainer = Trainer(tiny.model(), TrainingArguments(**tiny.quick(save_strategy="steps")), train_dataset=rows)
trainer.train()
trainer.save_model("final")
trainer = Trainer(tiny.model(), TrainingArguments(**tiny.quick(max_steps=3)), train_dataset=rows)
trainer.train(resume_from_checkpoint="final")


def check():
    assert trainer.state.global_step == 3

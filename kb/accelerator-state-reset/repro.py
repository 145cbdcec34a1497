from transformers import Trainer, TrainingArguments

import tiny

model = tiny.model()
rows = [{"input_ids": [4, 5, 6], "labels": [4, 5, 6]}] * 4
trainer = Trainer(model, TrainingArguments(**tiny.quick()), train_dataset=rows)
args = TrainingArguments(**tiny.quick(learning_rate=1e-3))
trainer.train()


def check():
    assert trainer.state.global_step == 2
    assert not model.lm_head.weight.cpu().equal(tiny.model().lm_head.weight), "the weights did not change"

from transformers import Trainer, TrainingArguments

import tiny

args = TrainingArguments(**tiny.quick())
rows = [{"input_ids": [5, 7, 9], "labels": [5, 7, 9]}]
model = tiny.model()
result = Trainer(model=model, args=args, train_dataset=rows).train()


def check():
    assert result.global_step == 2 and 0 < result.training_loss < 10
    assert not model.lm_head.weight.cpu().equal(tiny.model().lm_head.weight), "the weights did not move"

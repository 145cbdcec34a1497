import torch
from transformers import Trainer, TrainingArguments

import tiny


class CustomTrainer(Trainer):
    def training_step(self, model, inputs):
        return super().training_step(model, inputs)


rows = [{"input_ids": ids, "labels": [-100, *ids[1:]]} for ids in ([4, 6, 8], [5, 7, 9])]
# With these settings a step subtracts exactly the gradient.
plain = {"optim": "sgd", "learning_rate": 1.0, "max_grad_norm": 0, "lr_scheduler_type": "constant", "max_steps": 1}
args = TrainingArguments(**tiny.quick(per_device_train_batch_size=1, gradient_accumulation_steps=2, **plain))
trainer = CustomTrainer(model=tiny.model(), args=args, train_dataset=rows)
result = trainer.train()


def check():
    whole, batch = tiny.model(), torch.tensor([row["input_ids"] for row in rows])
    whole(batch, labels=batch).loss.backward()
    step = whole.lm_head.weight - trainer.model.lm_head.weight.cpu()
    ratio = step.norm() / whole.lm_head.weight.grad.norm()
    assert abs(ratio - 1) < 1e-3, f"the gradients are {ratio:.1f} times too large"
    assert torch.allclose(step, whole.lm_head.weight.grad, atol=1e-4), "the gradients differ"

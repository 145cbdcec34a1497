import torch
from transformers import BertForSequenceClassification, Trainer, TrainingArguments

import tiny


class CustomTrainer(Trainer):
    def compute_loss(self, model, inputs, return_outputs=False):
        outputs = model(input_ids=inputs["input_ids"])
        loss = torch.nn.functional.cross_entropy(outputs.logits, inputs["labels"])
        return (loss, outputs) if return_outputs else loss


config = {"hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0}
rows = [{"input_ids": [4, 6, 8], "labels": 0}, {"input_ids": [5, 7, 9], "labels": 0}]
# With these settings a step subtracts exactly the gradient.
plain = {"optim": "sgd", "learning_rate": 1.0, "max_grad_norm": 0, "lr_scheduler_type": "constant", "max_steps": 1}
args = TrainingArguments(**tiny.quick(per_device_train_batch_size=1, gradient_accumulation_steps=2, **plain))
trainer = CustomTrainer(model=tiny.model(BertForSequenceClassification, **config), args=args, train_dataset=rows)
result = trainer.train()


def check():
    whole, batch = tiny.model(BertForSequenceClassification, **config), torch.tensor([row["input_ids"] for row in rows])
    whole(batch, labels=torch.tensor([0, 0])).loss.backward()
    step = whole.classifier.weight - trainer.model.classifier.weight.cpu()
    ratio = step.norm() / whole.classifier.weight.grad.norm()
    assert abs(ratio - 1) < 1e-3, f"the gradients are {ratio:.1f} times too large"
    assert torch.allclose(step, whole.classifier.weight.grad, atol=1e-4), "the gradients differ"

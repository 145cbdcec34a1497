import torch
from transformers import Trainer, TrainingArguments

import tiny


class CustomTrainer(Trainer):
    def compute_loss(self, model, inputs, return_outputs=False):
        outputs = model(input_ids=inputs["input_ids"])
        loss = torch.nn.functional.cross_entropy(outputs.logits[:, :-1].transpose(1, 2), inputs["labels"][:, 1:])
        return (loss, outputs) if return_outputs else loss


rows = [{"input_ids": ids, "labels": ids} for ids in ([4, 6, 8], [5, 7, 9])]
args = TrainingArguments(**tiny.quick(max_steps=1, per_device_train_batch_size=1, gradient_accumulation_steps=2))
trainer = CustomTrainer(model=tiny.model(), args=args, train_dataset=rows)
result = trainer.train()


def check():
    batch = torch.tensor([row["input_ids"] for row in rows])
    ratio = result.training_loss / tiny.model()(batch, labels=batch).loss.item()
    assert abs(ratio - 1) < 1e-3, f"the loss is {ratio:.1f} times too large"

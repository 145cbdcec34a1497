from transformers import BertForSequenceClassification, Trainer, TrainingArguments

import tiny

dataset = [{"input_ids": [4, 6], "labels": 0}, {"input_ids": [5, 7], "labels": 1}]


def compute_metrics(prediction):
    return {"accuracy": (prediction.predictions.argmax(-1) == prediction.label_ids).mean()}


args = TrainingArguments(
    load_best_model_at_end=True,
    metric_for_best_model="f1",
    **tiny.quick(eval_strategy="epoch", save_strategy="epoch"),
)
model = tiny.model(BertForSequenceClassification)
trainer = Trainer(model, args, train_dataset=dataset, eval_dataset=dataset, compute_metrics=compute_metrics)
trainer.train()


def check():
    scores = [record["eval_accuracy"] for record in trainer.state.log_history if "eval_accuracy" in record]
    assert trainer.state.best_metric == max(scores), "the best checkpoint was not chosen by its score"
